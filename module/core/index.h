/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The index from large keys to ids, in which no operation can be made slow.
 *
 * It is a linear hash table, which grows and shrinks a bucket at a time. The low bits
 * of a key's hash choose its bucket. The bucket is a digital search tree, in which the
 * following bits choose left or right. Trees average one node, and even someone who
 * knows the secret cannot make one deeper than 64. Splitting a bucket hands each half
 * one of the root's subtrees.
 *
 * Processes search the index without a lock, so links are stored with WRITE_ONCE().
 * A search that races with a change can miss its key, but cannot find a wrong one.
 */
#ifndef TW_INDEX_H
#define TW_INDEX_H

#include "block.h"
#include "hash.h"

#define TW_BUCKETS_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(u32)))

/**
 * struct tw_index - the index
 * @buckets: Pages of ids, each the root of a tree or 0.
 * @blocks: Where the nodes are.
 * @secret: An odd multiplier.
 * @size: The number of buckets; zero until tw_index_reserve().
 * @count: The number of keys.
 */
struct tw_index {
	struct tw_table buckets;
	const struct tw_table *blocks;
	u64 secret;
	u32 size;
	u32 count;
};

bool tw_index_reserve(struct tw_index *index, struct tw_pages *pages);
void tw_index_split(struct tw_index *index);
void tw_index_remove(struct tw_index *index, u32 id, const struct twheel_node *node);
void tw_index_prefetch(const struct tw_index *index, const u64 *key, size_t stride, u32 count);
bool tw_index_shrink(struct tw_index *index, struct tw_pages *pages);
bool tw_index_dismantle(struct tw_index *index, struct tw_pages *pages);

static inline u32 *tw_index_bucket(const struct tw_index *index, u32 number)
{
	u32 *page = *tw_table_link(&index->buckets, number / TW_BUCKETS_PER_PAGE);

	return &page[number % TW_BUCKETS_PER_PAGE];
}

static inline struct twheel_node *tw_index_node(const struct tw_index *index, u32 id)
{
	const struct tw_block *block = *tw_table_link(index->blocks, id / TW_BLOCK_TIMERS);

	return &block->nodes[id % TW_BLOCK_TIMERS];
}

/* The link that holds @key's id, or the empty one where it belongs. There are buckets. */
static inline u32 *tw_index_link(const struct tw_index *index, u64 key)
{
	u64 hash = tw_hash(key, index->secret);
	u32 *link = tw_index_bucket(index, tw_hash_bucket(&hash, index->size));

	for (; *link; hash >>= 1) {
		struct twheel_node *node = tw_index_node(index, *link);

		if (node->key == key)
			break;
		link = &node->child[hash & 1];
	}
	return link;
}

/* Can a key be inserted without tw_index_reserve()? */
static inline bool tw_index_has_room(const struct tw_index *index)
{
	return index->size % TW_BUCKETS_PER_PAGE || index->count < index->size;
}

static inline void tw_node_attach(u32 *link, u32 id, struct twheel_node *node, u32 left, u32 right)
{
	WRITE_ONCE(node->child[0], left);
	WRITE_ONCE(node->child[1], right);
	WRITE_ONCE(*link, id);
}

/* @link is the empty one from tw_index_link(), and there is room. */
static inline void tw_index_insert(struct tw_index *index, u32 *link, u32 id,
				   struct twheel_node *node)
{
	tw_node_attach(link, id, node, 0, 0);
	if (++index->count > index->size)
		tw_index_split(index);
}

#endif /* TW_INDEX_H */
