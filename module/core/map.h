/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A map from 64-bit keys in which no operation can be made slow.
 *
 * It is a linear hash table, which grows a bucket at a time. The low bits of a
 * key's hash choose its bucket. The bucket is a digital search tree, in which the
 * following bits choose left or right. The hash is a secret permutation, so trees
 * average one node, and even someone who learns the secret cannot make one deeper
 * than 64. Splitting a bucket hands each half one of the root's subtrees.
 */
#ifndef TW_MAP_H
#define TW_MAP_H

#include "table.h"

#define TW_BUCKETS_PER_PAGE	(TW_PAGE_SIZE / sizeof(struct tw_map_node *))

struct tw_map_node {
	u64 key;
	struct tw_map_node *child[2];
};

/**
 * struct tw_map - the map
 * @buckets: Pages of tree roots.
 * @secret: An odd multiplier.
 * @size: The number of buckets; zero until tw_map_reserve().
 * @count: The number of nodes.
 * @bits: log2(@size), rounded down. Buckets that have split use one bit more.
 */
struct tw_map {
	struct tw_table buckets;
	u64 secret;
	u32 size;
	u32 count;
	u32 bits;
};

bool tw_map_reserve_page(struct tw_map *map, struct tw_spares *spares);
void tw_map_insert(struct tw_map *map, struct tw_map_node **link, struct tw_map_node *node);
void tw_map_remove(struct tw_map *map, struct tw_map_node **link);

static inline u64 tw_map_hash(const struct tw_map *map, u64 key)
{
	/* Each step is reversible, so two keys never share a hash. */
	key = (key ^ key >> 32) * map->secret;
	key = (key ^ key >> 32) * map->secret;
	return key ^ key >> 32;
}

static __always_inline struct tw_map_node **tw_map_bucket(const struct tw_map *map, u32 index)
{
	struct tw_map_node **page = tw_table_present(&map->buckets, index / TW_BUCKETS_PER_PAGE);

	return &page[index % TW_BUCKETS_PER_PAGE];
}

/* The link that holds @key, or the empty one where it belongs. The map has buckets. */
static __always_inline struct tw_map_node **tw_map_link(const struct tw_map *map, u64 key)
{
	u64 hash = tw_map_hash(map, key);
	u32 half = 1U << map->bits;
	u32 index = hash & (2 * half - 1);
	struct tw_map_node **link;

	hash >>= map->bits;
	if ((index | half) < map->size)
		hash >>= 1;
	else
		index &= ~half;

	for (link = tw_map_bucket(map, index); *link && (*link)->key != key; hash >>= 1)
		link = &(*link)->child[hash & 1];
	return link;
}

/* Make sure that one insert can be done. False for want of a spare page. */
static inline bool tw_map_reserve(struct tw_map *map, struct tw_spares *spares)
{
	return map->size % TW_BUCKETS_PER_PAGE || map->count < map->size ||
	       tw_map_reserve_page(map, spares);
}

#endif /* TW_MAP_H */
