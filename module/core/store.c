// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "store.h"

static_assert(TW_TIMERS_PER_BLOCK <= TW_CELLS_PER_PAGE, "a block has two pages of cells at most");
static_assert(TWHEEL_DIRECT_KEYS_MAX / TW_TIMERS_PER_BLOCK < TW_TABLE_PAGES, "blocks fit a table");
static_assert(TW_HASHED_MAX / TW_HASHED_PER_PAGE < TW_TABLE_PAGES, "the pool fits a table");

/* Page @index of the cells, or NULL for want of a spare page. */
struct twheel_cell *tw_store_cell_page(struct tw_store *store, u32 index)
{
	if (store->flat_cells)
		return &store->flat_cells[index * TW_CELLS_PER_PAGE];
	return tw_table_fill(&store->cells, index, &store->spares);
}

struct tw_timer *tw_store_add_block(struct tw_store *store, u32 key)
{
	u32 first = key - key % TW_TIMERS_PER_BLOCK;
	u32 end = min(first + TW_TIMERS_PER_BLOCK, store->direct_keys);
	struct twheel_cell *low = NULL, *high = NULL;
	struct tw_block *block;

	if (store->has_cells) {
		low = tw_store_cell_page(store, first / TW_CELLS_PER_PAGE);
		high = tw_store_cell_page(store, (end - 1) / TW_CELLS_PER_PAGE);
		if (!low || !high)
			return ERR_PTR(-EAGAIN);
		low += first % TW_CELLS_PER_PAGE;
	}
	block = tw_table_fill(&store->blocks, key / TW_TIMERS_PER_BLOCK, &store->spares);
	if (!block)
		return ERR_PTR(-EAGAIN);

	block->cells[0] = low;
	block->cells[1] = high;
	block->first_key = first;
	block->split = TW_CELLS_PER_PAGE - first % TW_CELLS_PER_PAGE;
	store->direct_end = max(store->direct_end, end);
	return &block->timers[key - first];
}

static struct tw_map_node *tw_pool_take(struct tw_store *store)
{
	struct tw_map_node *node = store->free;
	u32 index = store->pool_used / TW_HASHED_PER_PAGE;
	struct tw_hashed_timer *page;

	if (node) {
		store->free = node->child[0];
		return node;
	}
	if (store->pool_used == TW_HASHED_MAX)
		return ERR_PTR(-ENOSPC);
	page = tw_table_page(&store->pool, index) ?:
	       tw_table_fill(&store->pool, index, &store->spares);
	if (!page)
		return ERR_PTR(-EAGAIN);
	return &page[store->pool_used++ % TW_HASHED_PER_PAGE].node;
}

struct tw_timer *tw_store_get_hashed(struct tw_store *store, u64 key)
{
	struct tw_map_node **link, *node;

	if (unlikely(!store->map.size) && !tw_map_reserve(&store->map, &store->spares))
		return ERR_PTR(-EAGAIN);
	link = tw_map_link(&store->map, key);
	if (*link)
		return tw_node_timer(*link);

	/* Only now: replacing a pending timer must not fail for want of memory. */
	if (!tw_map_reserve(&store->map, &store->spares))
		return ERR_PTR(-EAGAIN);
	node = tw_pool_take(store);
	if (IS_ERR(node))
		return ERR_CAST(node);
	node->key = key;
	tw_map_insert(&store->map, link, node);
	tw_node_timer(node)->entry.state = TW_HASHED;
	return tw_node_timer(node);
}

void tw_store_put_hashed(struct tw_store *store, struct tw_map_node **link)
{
	struct tw_map_node *node = *link;

	tw_map_remove(&store->map, link);
	node->child[0] = store->free;
	store->free = node;
}

/**
 * tw_store_walk() - take one step through every place that a timer can be in
 * @store: The store.
 * @position: Any value; zero at first. Ends as TWHEEL_LIST_END.
 *
 * Positions run through the small keys and then through the pool. A timer keeps
 * its position while it is pending.
 *
 * Return: The timer that was at @position, pending or not, or NULL.
 */
const struct tw_timer *tw_store_walk(const struct tw_store *store, u64 *position)
{
	const struct tw_hashed_timer *page;
	const struct tw_timer *timer;
	u32 i = *position;

	if (*position < store->direct_end) {
		timer = tw_store_find_direct(store, i);
		i += timer ? 1 : TW_TIMERS_PER_BLOCK - i % TW_TIMERS_PER_BLOCK;
		*position = min(i, store->direct_end);
		return timer;
	}

	*position = max_t(u64, *position, store->direct_keys);
	if (*position - store->direct_keys >= store->pool_used) {
		*position = TWHEEL_LIST_END;
		return NULL;
	}
	i = (*position)++ - store->direct_keys;
	page = tw_table_present(&store->pool, i / TW_HASHED_PER_PAGE);
	return &page[i % TW_HASHED_PER_PAGE].timer;
}
