/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Where timers live, and how a key leads to one. */
#ifndef TW_STORE_H
#define TW_STORE_H

#include "cell.h"
#include "index.h"

#define TW_POOL_FIRST_BLOCK	(TWHEEL_POOL_FIRST / TW_BLOCK_TIMERS)
#define TW_BLOCKS_END		((TWHEEL_POOL_FIRST + TWHEEL_POOL_SIZE) / TW_BLOCK_TIMERS)
/* The most pages that tw_store_retire_block() retires. */
#define TW_BLOCK_PAGES		5

/**
 * struct tw_store - every timer of one wheel
 * @blocks: Pages of struct tw_block, by id.
 * @direct_keys: Keys below this are small.
 * @open_vacant_keys: Keys below this have an open cell while they have no timer.
 * @stamp: The last stamp given to any cell.
 * @has_cells: Whether blocks have cells.
 * @block_count: How many blocks there are.
 * @pool_gap: The pool has a complete block at every number before this one.
 * @pool_free: The pool's blocks that have an unused id.
 * @index: The large keys that have an id.
 */
struct tw_store {
	struct tw_table blocks;
	u32 direct_keys;
	u32 open_vacant_keys;
	u64 stamp;
	bool has_cells;
	u32 block_count;
	u32 pool_gap;
	struct list_head pool_free;
	struct tw_index index;
};

/* What tw_store_find() learnt. @ref is vacant, and unusable, unless the key @has_timer. */
struct tw_lookup {
	struct tw_ref ref;
	bool has_timer;
	u32 *link;
};

void tw_store_init(struct tw_store *store, const struct twheel_settings *settings, u64 secret);
bool tw_store_grow(struct tw_store *store, u64 key, struct tw_pages *pages);
void tw_store_remove(struct tw_store *store, struct tw_block *block, u32 id);
struct tw_block *tw_store_next_block(const struct tw_store *store, u32 *number);
bool tw_store_close_block(struct tw_store *store, u32 number);
void tw_store_retire_block(struct tw_store *store, u32 number, struct tw_pages *pages);
bool tw_store_dismantle(struct tw_store *store, u32 *number, struct tw_pages *pages);
void *tw_store_mapped_page(const struct tw_store *store, s64 offset);

/* The block of any id at all, or NULL unless it has a complete one. */
static inline struct tw_block *tw_store_block(const struct tw_store *store, u32 id)
{
	struct tw_block *block = tw_table_page(&store->blocks, id / TW_BLOCK_TIMERS);

	return likely(block && block->complete) ? block : NULL;
}

static __always_inline struct tw_lookup tw_store_find(const struct tw_store *store, u64 key)
{
	const struct tw_block *block = NULL;
	u32 *link = NULL, id = key;

	if (key < store->direct_keys) {
		block = tw_store_block(store, id);
	} else if (store->index.size) {
		link = tw_index_link(&store->index, key);
		id = *link;
		if (id)
			block = *tw_table_link(&store->blocks, id / TW_BLOCK_TIMERS);
	}
	return (struct tw_lookup){ tw_ref_in(block ?: &tw_no_block, id), block, link };
}

/*
 * Make @found, from tw_store_find(), lead to a vacant timer for a key that has none. False
 * for want of a page. A large key's timer becomes its own only by tw_store_insert().
 */
static inline bool tw_store_prepare(struct tw_store *store, u64 key, struct tw_lookup *found,
				    struct tw_pages *pages)
{
	const struct tw_block *block;

	if (unlikely(!found->link || list_empty(&store->pool_free) ||
		     !tw_index_has_room(&store->index))) {
		if (!tw_store_grow(store, key, pages))
			return false;
		*found = tw_store_find(store, key);
		if (found->has_timer)
			return true;
	}
	block = list_first_entry(&store->pool_free, struct tw_block, link);
	found->ref = tw_ref_in(block, block->first_free);
	return true;
}

/* Give a large key the timer that tw_store_prepare() found. Its cell stays closed. */
static inline void tw_store_insert(struct tw_store *store, u64 key, const struct tw_lookup *found)
{
	struct tw_block *block = list_first_entry(&store->pool_free, struct tw_block, link);
	struct twheel_node *node = &block->nodes[found->ref.id % TW_BLOCK_TIMERS];

	block->first_free = node->child[0];
	if (!block->first_free)
		list_del(&block->link);
	WRITE_ONCE(node->key, key);
	tw_index_insert(&store->index, found->link, found->ref.id, node);
}

static inline bool tw_store_open_when_vacant(const struct tw_store *store, u32 id)
{
	return id < store->open_vacant_keys;
}

/* End a timer whose cell is closed. Any entry that it has becomes stale. */
static inline void tw_store_vacate(struct tw_store *store, struct tw_ref ref)
{
	ref.timer->tag = TW_VACANT;
	if (likely(tw_store_open_when_vacant(store, ref.id))) {
		tw_cell_stamp(ref.cell, store->stamp);
		tw_cell_set(ref.cell, TWHEEL_CELL_VACANT);
	} else if (tw_id_is_pooled(ref.id)) {
		tw_store_remove(store, tw_block_of(ref), ref.id);
	}
}

#endif /* TW_STORE_H */
