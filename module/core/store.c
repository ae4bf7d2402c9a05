// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "store.h"

static_assert(sizeof(struct tw_block) <= TW_PAGE_SIZE, "a block fits a page");
static_assert(TW_BLOCKS_END <= TW_TABLE_SIZE, "the blocks fit a table");
static_assert(TWHEEL_DIRECT_KEYS_MAX <= TWHEEL_POOL_FIRST, "small keys come before the pool");
static_assert(TWHEEL_POOL_SIZE <= TWHEEL_POOL_FIRST, "one bit tells the pool's ids");

/* How many of the pool's blocks one step of the search for a gap looks at. */
#define TW_GAP_BUDGET	256

const struct tw_block tw_no_block;

void tw_store_init(struct tw_store *store, const struct twheel_settings *settings, u64 secret)
{
	store->direct_keys = settings->direct_keys;
	store->has_cells = !(settings->flags & TWHEEL_NO_CELLS);
	/* Under max_timers the engine has to count a new timer before it starts. */
	if (store->has_cells && !settings->max_timers)
		store->open_vacant_keys = settings->direct_keys;
	store->pool_gap = TW_POOL_FIRST_BLOCK;
	INIT_LIST_HEAD(&store->pool_free);
	store->index.blocks = &store->blocks;
	store->index.secret = secret | 1;
}

static s64 tw_cells_offset(u32 number)
{
	return TWHEEL_MAP_CELLS + (s64)number * TW_PAGE_SIZE;
}

static s64 tw_nodes_offset(u32 number)
{
	return TWHEEL_MAP_NODES + (s64)(number - TW_POOL_FIRST_BLOCK) * TW_PAGE_SIZE;
}

/* How many of block @number's cells, from the first, are open while they are vacant. */
static u32 tw_open_vacant_cells(const struct tw_store *store, u32 number)
{
	u32 first = number * TW_BLOCK_TIMERS;

	if (!tw_store_open_when_vacant(store, first))
		return 0;
	return min(store->open_vacant_keys - first, TW_BLOCK_TIMERS);
}

static void tw_block_open(struct tw_store *store, struct tw_block *block, u32 number)
{
	u32 count = tw_open_vacant_cells(store, number);
	struct twheel_cell *cells = block->cells;
	/* A writer may have read a cell of this block's last page, before it was freed. */
	u64 stamp = ++store->stamp;

	for (u32 i = 0; i < count; i++) {
		tw_cell_stamp(&cells[i], stamp);
		tw_cell_set(&cells[i], TWHEEL_CELL_VACANT);
	}
}

static void tw_block_join_pool(struct tw_store *store, struct tw_block *block, u32 number)
{
	u32 first = number * TW_BLOCK_TIMERS;

	for (u32 i = 0; i < TW_BLOCK_TIMERS - 1; i++)
		WRITE_ONCE(block->nodes[i].child[0], first + i + 1);
	WRITE_ONCE(block->nodes[TW_BLOCK_TIMERS - 1].child[0], 0);
	block->first_free = first;
	list_add(&block->link, &store->pool_free);
}

/* Take block @number a page nearer to being complete. Returns it once it is. */
static struct tw_block *tw_block_build(struct tw_store *store, u32 number, struct tw_pages *pages)
{
	void **link = tw_table_fill(&store->blocks, number, pages);
	bool pooled = number >= TW_POOL_FIRST_BLOCK;
	struct tw_block *block;

	if (!link)
		return NULL;
	if (!*link) {
		*link = tw_page_get(pages, TW_PRIVATE);
		if (!*link)
			return NULL;
		store->block_count++;
	}
	block = *link;
	if (pooled && !block->nodes) {
		block->nodes = tw_page_get(pages, tw_nodes_offset(number));
		if (!block->nodes)
			return NULL;
	}
	if (store->has_cells) {
		block->cells = tw_page_get(pages, tw_cells_offset(number));
		if (!block->cells)
			return NULL;
	}

	if (pooled)
		tw_block_join_pool(store, block, number);
	else
		tw_block_open(store, block, number);
	block->complete = true;
	return block;
}

/* Fill the pool's first gap, so that its blocks stay at the low numbers. False if not yet. */
static bool tw_pool_grow(struct tw_store *store, struct tw_pages *pages)
{
	for (int i = 0; i < TW_GAP_BUDGET; i++, store->pool_gap++) {
		if (store->pool_gap == TW_BLOCKS_END) {
			pages->wanted = TW_NO_IDS;
			return false;
		}
		if (!tw_store_block(store, store->pool_gap * TW_BLOCK_TIMERS))
			return tw_block_build(store, store->pool_gap, pages);
	}
	return false;
}

/* Get the pages that tw_store_prepare() lacks for @key. False for want of one. */
bool tw_store_grow(struct tw_store *store, u64 key, struct tw_pages *pages)
{
	if (key < store->direct_keys)
		return tw_block_build(store, (u32)key / TW_BLOCK_TIMERS, pages);
	if (list_empty(&store->pool_free) && !tw_pool_grow(store, pages))
		return false;
	return tw_index_reserve(&store->index, pages);
}

/* Give a large key's id back to the pool. */
void tw_store_remove(struct tw_store *store, struct tw_block *block, u32 id)
{
	struct twheel_node *node = &block->nodes[id % TW_BLOCK_TIMERS];

	tw_index_remove(&store->index, id, node);
	/* No large key is 0, so a process that still maps this page once it is freed finds none. */
	WRITE_ONCE(node->key, 0);
	if (!block->first_free)
		list_add_tail(&block->link, &store->pool_free);
	WRITE_ONCE(node->child[0], block->first_free);
	block->first_free = id;
}

/*
 * The block at @number, or NULL, in which case @number moves on over some of the gap.
 * It is TW_BLOCKS_END or more at the end.
 */
struct tw_block *tw_store_next_block(const struct tw_store *store, u32 *number)
{
	struct tw_block *block = tw_table_page(&store->blocks, *number);

	if (!block)
		*number = tw_table_skip(&store->blocks, *number);
	return block;
}

/*
 * Close the cells of a block whose timers are all vacant. If a writer has just started
 * one, which the log will show, put them back as they were and return false.
 */
bool tw_store_close_block(struct tw_store *store, u32 number)
{
	struct tw_block *block = tw_table_page(&store->blocks, number);
	u32 count = block->complete ? tw_open_vacant_cells(store, number) : 0;
	struct twheel_cell *cells = block->cells;

	for (u32 i = 0; i < count; i++) {
		u64 word = tw_cell_close(&cells[i]);

		if (likely(word == TWHEEL_CELL_VACANT))
			continue;
		tw_cell_set(&cells[i], word);
		while (i--)
			tw_cell_set(&cells[i], TWHEEL_CELL_VACANT);
		return false;
	}
	return true;
}

void tw_store_retire_block(struct tw_store *store, u32 number, struct tw_pages *pages)
{
	void **link = tw_table_link(&store->blocks, number);
	struct tw_block *block = *link;

	if (number >= TW_POOL_FIRST_BLOCK)
		store->pool_gap = min(store->pool_gap, number);
	if (block->first_free)
		list_del(&block->link);
	for (size_t i = 0; i < ARRAY_SIZE(block->repeats); i++)
		tw_page_retire(pages, block->repeats[i], TW_PRIVATE);
	tw_page_retire(pages, block->nodes, tw_nodes_offset(number));
	tw_page_retire(pages, block->cells, tw_cells_offset(number));
	tw_page_retire(pages, block, TW_PRIVATE);
	*link = NULL;
	store->block_count--;
}

/* Retire the pages, whatever they hold. @number keeps the place. Returns true when done. */
bool tw_store_dismantle(struct tw_store *store, u32 *number, struct tw_pages *pages)
{
	while (store->block_count) {
		if (!tw_pages_can_retire(pages, TW_BLOCK_PAGES))
			return false;
		if (*number >= TW_BLOCKS_END)
			*number = 0;
		if (tw_store_next_block(store, number))
			tw_store_retire_block(store, (*number)++, pages);
	}
	return tw_index_dismantle(&store->index, pages) &&
	       tw_table_dismantle(&store->blocks, pages);
}

/* The page of cells, nodes or buckets at @offset in the mapping, or NULL. */
void *tw_store_mapped_page(const struct tw_store *store, s64 offset)
{
	const struct tw_block *block;

	if (offset >= TWHEEL_MAP_BUCKETS)
		return tw_table_page(&store->index.buckets,
				     (u64)(offset - TWHEEL_MAP_BUCKETS) / TW_PAGE_SIZE);
	if (offset >= TWHEEL_MAP_NODES) {
		block = tw_table_page(&store->blocks, TW_POOL_FIRST_BLOCK +
				      (u64)(offset - TWHEEL_MAP_NODES) / TW_PAGE_SIZE);
		return block ? block->nodes : NULL;
	}
	block = tw_table_page(&store->blocks, (u64)offset / TW_PAGE_SIZE);
	return block ? block->cells : NULL;
}
