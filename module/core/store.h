/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Where timers live, and how a key leads to one.
 *
 * A small key indexes an array of 32-byte timers. What only some of them need, or
 * what follows from their position, is kept out of them. Other keys are looked up
 * in a map, and their timers come from a pool.
 */
#ifndef TW_STORE_H
#define TW_STORE_H

#include "map.h"
#include "wheel.h"

/* The bits of a timer's entry.state. A pending timer has one of the first three. */
enum tw_timer_state {
	TW_FILED	= 0x01,	/* in the wheel */
	TW_READY	= 0x02,	/* on the ready list */
	TW_PARKED	= 0x04,	/* never due, and on no list */
	TW_OPEN		= 0x08,	/* its cell is open, and knows better than the timer */
	TW_PERIODIC	= 0x10,
	TW_LEASE	= 0x20,
	TW_HASHED	= 0x40,	/* part of a struct tw_hashed_timer */

	TW_PENDING	= TW_FILED | TW_READY | TW_PARKED,
	TW_REPEATS	= TW_PERIODIC | TW_LEASE,
};

struct tw_timer {
	struct tw_entry entry;
	s64 deadline;
};

/* The rest of a periodic or lease timer. @last_read is its last event's deadline. */
struct tw_repeat {
	s64 period;
	s64 last_read;
};

struct tw_hashed_timer {
	struct tw_timer timer;
	struct tw_map_node node;
	struct tw_repeat repeat;
};

/**
 * struct tw_block - one page of timers with consecutive small keys
 * @cells: The first timer's cell, and the first cell of the next page of cells.
 *	NULL if the wheel has none.
 * @first_key: The first timer's key.
 * @split: The first timer whose cell is in that next page.
 * @timers: As many as fit.
 */
struct tw_block {
	struct twheel_cell *cells[2];
	u32 first_key;
	u32 split;
	struct tw_timer timers[] __aligned(32);
};

#define TW_TIMERS_PER_BLOCK \
	((u32)((TW_PAGE_SIZE - sizeof(struct tw_block)) / sizeof(struct tw_timer)))
#define TW_CELLS_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct twheel_cell)))
#define TW_REPEATS_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tw_repeat)))
#define TW_HASHED_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tw_hashed_timer)))
#define TW_HASHED_MAX		50000000

/**
 * struct tw_store - every timer of one wheel
 * @direct_keys: Keys below this are small.
 * @direct_end: No block holds a key from this one on.
 * @blocks: Pages of struct tw_block.
 * @cells: Pages of struct twheel_cell, by key. A block's cells come before it.
 * @repeats: Pages of struct tw_repeat, by key.
 * @has_cells: Whether @cells is used.
 * @flat_cells: If set, the pages of @cells are these rather than spare ones.
 * @map: The other keys.
 * @pool: Pages of struct tw_hashed_timer.
 * @pool_used: How many of those have ever been handed out.
 * @free: Those that came back, chained through child[0].
 * @spares: Pages for any of the tables.
 */
struct tw_store {
	u32 direct_keys;
	u32 direct_end;
	struct tw_table blocks;
	struct tw_table cells;
	struct tw_table repeats;
	bool has_cells;
	struct twheel_cell *flat_cells;
	struct tw_map map;
	struct tw_table pool;
	u32 pool_used;
	struct tw_map_node *free;
	struct tw_spares spares;
};

struct twheel_cell *tw_store_cell_page(struct tw_store *store, u32 index);
struct tw_timer *tw_store_add_block(struct tw_store *store, u32 key);
struct tw_timer *tw_store_get_hashed(struct tw_store *store, u64 key);
void tw_store_put_hashed(struct tw_store *store, struct tw_map_node **link);
const struct tw_timer *tw_store_walk(const struct tw_store *store, u64 *position);

#define tw_timer_of(list)	container_of(list, struct tw_timer, entry.link)
#define tw_hashed_of(ptr)	container_of(ptr, struct tw_hashed_timer, timer)

static inline struct tw_timer *tw_node_timer(struct tw_map_node *node)
{
	return &container_of(node, struct tw_hashed_timer, node)->timer;
}

static inline const struct tw_block *tw_block_of(const struct tw_timer *timer)
{
	return (const struct tw_block *)((unsigned long)timer & ~(TW_PAGE_SIZE - 1));
}

static inline u64 tw_timer_key(const struct tw_timer *timer)
{
	const struct tw_block *block = tw_block_of(timer);

	if (timer->entry.state & TW_HASHED)
		return tw_hashed_of(timer)->node.key;
	return block->first_key + (timer - block->timers);
}

/* Is there a cell for tw_timer_cell() to find? */
static inline bool tw_timer_has_cell(const struct tw_store *store, const struct tw_timer *timer)
{
	return !(timer->entry.state & TW_HASHED) && store->has_cells;
}

static inline struct twheel_cell *tw_timer_cell(const struct tw_timer *timer)
{
	const struct tw_block *block = tw_block_of(timer);
	unsigned long i = timer - block->timers;

	return i < block->split ? &block->cells[0][i] : &block->cells[1][i - block->split];
}

/* For a timer that repeats, or after tw_store_reserve_repeat(). */
static inline struct tw_repeat *tw_timer_repeat(const struct tw_store *store,
						const struct tw_timer *timer)
{
	struct tw_repeat *page;
	u32 key;

	if (timer->entry.state & TW_HASHED)
		return &tw_hashed_of(timer)->repeat;
	key = tw_timer_key(timer);
	page = tw_table_present(&store->repeats, key / TW_REPEATS_PER_PAGE);
	return &page[key % TW_REPEATS_PER_PAGE];
}

/* False for want of a spare page. */
static inline bool tw_store_reserve_repeat(struct tw_store *store, u64 key)
{
	return key >= store->direct_keys ||
	       tw_table_fill(&store->repeats, (u32)key / TW_REPEATS_PER_PAGE, &store->spares);
}

static __always_inline struct tw_timer *tw_store_find_direct(const struct tw_store *store, u32 key)
{
	struct tw_block *block = tw_table_page(&store->blocks, key / TW_TIMERS_PER_BLOCK);

	return likely(block) ? &block->timers[key % TW_TIMERS_PER_BLOCK] : NULL;
}

/*
 * @key's timer, which need not be pending, or NULL. For tw_store_put(), @link is
 * set to where the map holds it.
 */
static __always_inline struct tw_timer *tw_store_find(const struct tw_store *store, u64 key,
						      struct tw_map_node ***link)
{
	*link = NULL;
	if (key < store->direct_keys)
		return tw_store_find_direct(store, key);
	if (!store->map.count)
		return NULL;
	*link = tw_map_link(&store->map, key);
	return **link ? tw_node_timer(**link) : NULL;
}

/* @key's timer, new if need be, or ERR_PTR() of -EAGAIN or -ENOSPC. */
static __always_inline struct tw_timer *tw_store_get(struct tw_store *store, u64 key)
{
	if (key >= store->direct_keys)
		return tw_store_get_hashed(store, key);
	return tw_store_find_direct(store, key) ?: tw_store_add_block(store, key);
}

/* Take back a timer that is on no list. @link is from tw_store_find(), or NULL. */
static __always_inline void tw_store_put(struct tw_store *store, struct tw_timer *timer,
					 struct tw_map_node **link)
{
	if (timer->entry.state & TW_HASHED)
		tw_store_put_hashed(store, link ?: tw_map_link(&store->map, tw_timer_key(timer)));
	timer->entry.state = 0;
}

#endif /* TW_STORE_H */
