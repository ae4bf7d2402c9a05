// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "index.h"

/* How many buckets one call of tw_index_shrink() merges. */
#define TW_MERGE_BUDGET	128
/* How many buckets ahead a split starts to fetch its node. */
#define TW_LOOK_AHEAD	8
/* The most keys that tw_index_prefetch() takes. */
#define TW_PREFETCH_MAX	32u

static s64 tw_bucket_page_offset(u32 page)
{
	return TWHEEL_MAP_BUCKETS + (s64)page * TW_PAGE_SIZE;
}

/* Make sure that one key can be inserted. False for want of a page. */
bool tw_index_reserve(struct tw_index *index, struct tw_pages *pages)
{
	u32 number = index->size / TW_BUCKETS_PER_PAGE;
	void **page;

	if (tw_index_has_room(index))
		return true;
	page = tw_table_fill(&index->buckets, number, pages);
	if (page && !*page)
		*page = tw_page_get(pages, tw_bucket_page_offset(number));
	if (!page || !*page)
		return false;
	if (!index->size)
		index->size = TW_BUCKETS_PER_PAGE;
	return true;
}

/* Take a leaf out of the tree at @link. It can stand in for any node above it. */
static u32 tw_index_detach_leaf(struct tw_index *index, u32 *link)
{
	struct twheel_node *node = tw_index_node(index, *link);
	u32 id;

	while (node->child[0] || node->child[1]) {
		link = &node->child[!node->child[0]];
		node = tw_index_node(index, *link);
	}
	id = *link;
	WRITE_ONCE(*link, 0);
	return id;
}

/* The bucket that bucket @number splits off from, and merges back into. */
static inline u32 *tw_index_parent(const struct tw_index *index, u32 number)
{
	return tw_index_bucket(index, number - (1U << ilog2(number)));
}

void tw_index_split(struct tw_index *index)
{
	u32 number = index->size++;
	u32 *parent = tw_index_parent(index, number);
	struct twheel_node *root;
	u32 id = *parent, coming = *tw_index_parent(index, number + TW_LOOK_AHEAD);

	if (coming)
		prefetch(tw_index_node(index, coming));
	if (!id)
		return;
	root = tw_index_node(index, id);
	WRITE_ONCE(*parent, root->child[0]);
	WRITE_ONCE(*tw_index_bucket(index, number), root->child[1]);
	tw_node_attach(tw_index_link(index, root->key), id, root, 0, 0);
}

static void tw_index_merge(struct tw_index *index)
{
	u32 number = --index->size;
	u32 *parent = tw_index_parent(index, number), *last = tw_index_bucket(index, number);
	u32 id;

	if (!*parent && !*last)
		return;
	id = tw_index_detach_leaf(index, *last ? last : parent);
	tw_node_attach(parent, id, tw_index_node(index, id), *parent, *last);
	WRITE_ONCE(*last, 0);
}

void tw_index_remove(struct tw_index *index, u32 id, const struct twheel_node *node)
{
	u64 hash = tw_hash(node->key, index->secret);
	u32 *link = tw_index_bucket(index, tw_hash_bucket(&hash, index->size));
	u32 leaf;

	for (; *link != id; hash >>= 1)
		link = &tw_index_node(index, *link)->child[hash & 1];
	index->count--;
	if (!node->child[0] && !node->child[1]) {
		WRITE_ONCE(*link, 0);
		return;
	}
	leaf = tw_index_detach_leaf(index, link);
	tw_node_attach(link, leaf, tw_index_node(index, leaf), node->child[0], node->child[1]);
}

/* Start fetching the buckets and the roots for @count keys, which are @stride bytes apart. */
void tw_index_prefetch(const struct tw_index *index, const u64 *key, size_t stride, u32 count)
{
	const u32 *buckets[TW_PREFETCH_MAX];

	if (index->size < TW_CACHED_BUCKETS)
		return;
	count = min(count, TW_PREFETCH_MAX);
	for (u32 i = 0; i < count; i++, key = (const void *)key + stride) {
		u64 hash = tw_hash(*key, index->secret);

		buckets[i] = tw_index_bucket(index, tw_hash_bucket(&hash, index->size));
		prefetch(buckets[i]);
	}
	for (u32 i = 0; i < count; i++)
		if (*buckets[i])
			prefetch(tw_index_node(index, *buckets[i]));
}

static void tw_index_retire_page(struct tw_index *index, u32 number, struct tw_pages *pages)
{
	void *page = tw_table_page(&index->buckets, number);

	if (page)
		*tw_table_link(&index->buckets, number) = NULL;
	tw_page_retire(pages, page, tw_bucket_page_offset(number));
}

/* Merge some buckets, if under half are needed. Retires two pages at most. False if idle. */
bool tw_index_shrink(struct tw_index *index, struct tw_pages *pages)
{
	u32 wanted = max(2 * index->count, TW_BUCKETS_PER_PAGE);

	if (index->size <= wanted)
		return false;
	/* A page may have been reserved beyond the last bucket. */
	tw_index_retire_page(index, DIV_ROUND_UP(index->size, TW_BUCKETS_PER_PAGE), pages);
	/* Stop at the start of a page. Empty buckets need no merging. */
	wanted = max(wanted, round_down(index->size - 1, TW_BUCKETS_PER_PAGE));
	if (!index->count)
		index->size = wanted;
	for (int i = 0; i < TW_MERGE_BUDGET && index->size > wanted; i++)
		tw_index_merge(index);
	if (index->size % TW_BUCKETS_PER_PAGE == 0)
		tw_index_retire_page(index, index->size / TW_BUCKETS_PER_PAGE, pages);
	return true;
}

/* Retire the pages, whatever they hold. Returns true when done. */
bool tw_index_dismantle(struct tw_index *index, struct tw_pages *pages)
{
	while (tw_pages_can_retire(pages, 1)) {
		tw_index_retire_page(index, index->size / TW_BUCKETS_PER_PAGE, pages);
		if (index->size < TW_BUCKETS_PER_PAGE)
			return tw_table_dismantle(&index->buckets, pages);
		index->size -= TW_BUCKETS_PER_PAGE;
	}
	return false;
}
