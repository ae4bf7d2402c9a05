// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "map.h"

/* Get the page that the next bucket will be in. */
bool tw_map_reserve_page(struct tw_map *map, struct tw_spares *spares)
{
	if (!tw_table_fill(&map->buckets, map->size / TW_BUCKETS_PER_PAGE, spares))
		return false;
	if (!map->size) {
		map->size = TW_BUCKETS_PER_PAGE;
		map->bits = ilog2(TW_BUCKETS_PER_PAGE);
	}
	return true;
}

static void tw_map_attach(struct tw_map_node **link, struct tw_map_node *node)
{
	node->child[0] = NULL;
	node->child[1] = NULL;
	*link = node;
}

static void tw_map_split(struct tw_map *map)
{
	u32 new = map->size++;
	struct tw_map_node **old = tw_map_bucket(map, new - (1U << map->bits));
	struct tw_map_node *root = *old;

	if (map->size == 2U << map->bits)
		map->bits++;
	if (!root)
		return;
	*old = root->child[0];
	*tw_map_bucket(map, new) = root->child[1];
	tw_map_attach(tw_map_link(map, root->key), root);
}

/* @link is the empty one that tw_map_link() gave, and tw_map_reserve() has succeeded. */
void tw_map_insert(struct tw_map *map, struct tw_map_node **link, struct tw_map_node *node)
{
	tw_map_attach(link, node);
	if (++map->count > map->size)
		tw_map_split(map);
}

void tw_map_remove(struct tw_map *map, struct tw_map_node **link)
{
	struct tw_map_node *node = *link, *leaf = node, **leaf_link = link;

	/* Any node below shares the bits that lead here, so a leaf can fill the gap. */
	while (leaf->child[0] || leaf->child[1]) {
		leaf_link = &leaf->child[!leaf->child[0]];
		leaf = *leaf_link;
	}
	*leaf_link = NULL;
	if (leaf != node) {
		leaf->child[0] = node->child[0];
		leaf->child[1] = node->child[1];
		*link = leaf;
	}
	map->count--;
}
