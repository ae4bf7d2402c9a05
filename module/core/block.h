/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Timers, and the blocks that hold them.
 *
 * A timer's id is the number of its cell: a small key itself, or a place in the pool
 * for a large key. A block has the timers of one page of cells.
 */
#ifndef TW_BLOCK_H
#define TW_BLOCK_H

#include "table.h"

/*
 * A timer's tag is its state, with a serial number above it. A timer gets a new tag
 * each time that it is queued, and the entry holds a copy. Entries are never searched
 * for and removed: one whose tag is no longer the timer's is stale, and is dropped when
 * it is met. The serial can come round to match a stale entry, which gives a timer two.
 * That is harmless, because whatever ends or expires a timer changes its tag first.
 */
enum tw_tag {
	TW_VACANT	= 0x00,	/* the whole tag of a timer that is not pending */
	TW_FILED	= 0x01,	/* in the wheel */
	TW_READY	= 0x02,	/* in the ready queue */
	TW_PARKED	= 0x03,	/* never due, and in no queue */
	TW_PLACE	= 0x03,

	TW_OPEN		= 0x04,	/* filed, and its cell has the true deadline */
	TW_PEEKED	= 0x04,	/* ready, and in a batch that is on its way to a reader */
	TW_PERIODIC	= 0x08,
	TW_LEASE	= 0x10,
	TW_REPEATS	= TW_PERIODIC | TW_LEASE,

	TW_SERIAL_STEP	= 0x20,
};

/* With TW_OPEN, @deadline is only the time for which the timer is filed. */
struct tw_timer {
	s64 deadline;
	u32 tag;
} __packed __aligned(4);

/**
 * struct tw_repeat - the rest of a periodic or lease timer
 * @period: Or the lease.
 * @earliest_read: The least deadline that this arming has delivered.
 * @latest_read: The greatest. Both mean nothing until @attempts is positive.
 * @token: Names the arming.
 * @attempts: How many events it has delivered.
 */
struct tw_repeat {
	s64 period;
	s64 earliest_read;
	s64 latest_read;
	u32 token;
	u16 attempts;
};

#define TW_BLOCK_TIMERS		((u32)(TW_PAGE_SIZE / sizeof(struct twheel_cell)))
#define TW_REPEATS_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tw_repeat)))

/**
 * struct tw_block - one page of timers
 * @cells: A page, or NULL if the wheel has no cells.
 * @nodes: A page, if the block is the pool's.
 * @complete: The block has those of these two pages that it needs.
 * @first_free: In the pool, an unused id, or 0. The others follow through child[0].
 * @link: In the pool's list of blocks that have one.
 * @repeats: Pages, each made for the first timer that needs it.
 * @timers: By id.
 */
struct tw_block {
	struct twheel_cell *cells;
	struct twheel_node *nodes;
	bool complete;
	u32 first_free;
	struct list_head link;
	struct tw_repeat *repeats[TW_BLOCK_TIMERS / TW_REPEATS_PER_PAGE];
	struct tw_timer timers[TW_BLOCK_TIMERS];
};

/* The way to one timer. @cell means nothing in a wheel that has no cells. */
struct tw_ref {
	struct tw_timer *timer;
	struct twheel_cell *cell;
	u32 id;
};

/* Stands in for a block that does not exist. Its timers are vacant, and it is never written. */
extern const struct tw_block tw_no_block;

static inline bool tw_id_is_pooled(u32 id)
{
	return id & TWHEEL_POOL_FIRST;
}

static inline struct tw_ref tw_ref_in(const struct tw_block *block, u32 id)
{
	size_t i = id % TW_BLOCK_TIMERS;

	return (struct tw_ref){
		.timer = (struct tw_timer *)&block->timers[i],
		.cell = (void *)((unsigned long)block->cells + i * sizeof(struct twheel_cell)),
		.id = id,
	};
}

/* For an id that has had a block, which may have been freed since. */
static inline struct tw_ref tw_ref_to(const struct tw_table *blocks, u32 id)
{
	const struct tw_block *block = *tw_table_link(blocks, id / TW_BLOCK_TIMERS);

	return tw_ref_in(likely(block) ? block : &tw_no_block, id);
}

static inline struct tw_block *tw_block_of(struct tw_ref ref)
{
	return container_of(ref.timer - ref.id % TW_BLOCK_TIMERS, struct tw_block, timers[0]);
}

static inline struct twheel_node *tw_node_of(struct tw_ref ref)
{
	return &tw_block_of(ref)->nodes[ref.id % TW_BLOCK_TIMERS];
}

static inline struct tw_repeat **tw_repeat_page_of(struct tw_ref ref)
{
	return &tw_block_of(ref)->repeats[ref.id % TW_BLOCK_TIMERS / TW_REPEATS_PER_PAGE];
}

static inline struct tw_repeat *tw_repeat_of(struct tw_ref ref)
{
	return &(*tw_repeat_page_of(ref))[ref.id % TW_REPEATS_PER_PAGE];
}

static inline u64 tw_key_of(struct tw_ref ref)
{
	return tw_id_is_pooled(ref.id) ? tw_node_of(ref)->key : ref.id;
}

#endif /* TW_BLOCK_H */
