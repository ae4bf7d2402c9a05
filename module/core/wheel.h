/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A cascading timer wheel that counts in ticks. It has no clock, lock or allocator,
 * and does not know what its entries stand for: its owner takes them out a chunk at a
 * time, and says where each goes next.
 *
 * Each level is a ring of two revolutions: the cursor's and the next. An entry goes in
 * the lowest level whose ring reaches its tick. A slot above level 0 opens one slot's
 * width before it starts. From then on the level below reaches all of its ticks, so it
 * can be cascaded early and a little at a time.
 *
 * Entries of one tick keep their order. The older ones are on the higher levels, so an
 * add goes at the back of its slot, while a cascade moves the back of a slot to the front
 * of a slot exactly one level down. Skipping a level would overtake what waits there.
 */
#ifndef TW_WHEEL_H
#define TW_WHEEL_H

#include "chunk.h"

/*
 * From front to back, a slot is @cascaded with its newest entry first, and then @added
 * with its oldest first. Each part knows its own earliest tick, so one early entry that
 * was added does not have to wait for a crowd that has cascaded.
 */
struct tw_slot {
	struct tw_queue cascaded;
	struct tw_queue added;
};

/**
 * struct tw_level - one ring of slots
 * @limit: The first tick beyond the ring's reach.
 * @origin: The last tick, not after the cursor, at which slot 0 started.
 * @width: Ticks per slot.
 * @slots: The ring.
 * @ring: The number of slots: twice the radix.
 * @entries: How many are filed here.
 * @earliest: No entry here is due before this. It lies in the first occupied slot, and
 *	is TW_NO_TICK if there is none.
 * @wake: When this level next needs work.
 * @occupied: A bit for each slot that is not empty.
 * @number: The level's index.
 */
struct tw_level {
	u64 limit;
	u64 origin;
	u64 width;
	struct tw_slot *slots;
	u32 ring;
	u32 entries;
	u64 earliest;
	u64 wake;
	unsigned long *occupied;
	u32 number;
};

/**
 * struct tw_crowd - the earliest queue of level 0 that would take long to expire
 * @queue: The queue, or NULL if there is none or its sweep has begun.
 * @tick: Its tick.
 * @sweep_at: When to sweep it so as to finish just in time, or TW_NO_TICK.
 * @entries_per_tick: How fast a sweep goes. Zero if time stands still for the work.
 *
 * Its timers may have been cancelled or postponed since they came to level 0. Finding
 * that out only when they are due would delay the timers behind them.
 */
struct tw_crowd {
	const struct tw_queue *queue;
	u64 tick;
	u64 sweep_at;
	u64 entries_per_tick;
};

/**
 * struct tw_wheel - the levels, and how far they have been worked through
 * @now: The last tick that has come.
 * @cursor: Everything before this tick has expired. It is @now, or @earliest if that is
 *	less, in which case there is work to catch up on.
 * @earliest: The least of the levels' own.
 * @wake: Likewise, and of the crowd's sweep.
 * @recent: The slot that was last looked up, and the ticks that it takes. Its width is
 *	zero once the rings have turned.
 * @busy_levels: A bit for each level that has entries.
 * @level_count: How many of @levels are in use.
 * @crowd: See struct tw_crowd.
 * @pool: The chunks of the slots, and of one more queue that is the owner's.
 * @levels: Lowest first.
 */
struct tw_wheel {
	u64 now;
	u64 cursor;
	u64 earliest;
	u64 wake;
	struct {
		u64 start;
		u64 width;
		struct tw_level *level;
		struct tw_slot *slot;
	} recent;
	unsigned long busy_levels;
	unsigned int level_count;
	struct tw_crowd crowd;
	struct tw_chunk_pool pool;
	struct tw_level levels[TWHEEL_LEVELS_MAX];
};

void tw_wheel_plan(struct tw_wheel *wheel, const u16 *radices, unsigned int count, u64 last_tick);
void tw_wheel_set_now(struct tw_wheel *wheel, u64 now);
struct tw_level *tw_wheel_most_urgent(struct tw_wheel *wheel);
void tw_wheel_refresh(struct tw_wheel *wheel, struct tw_level *level, const struct tw_queue *queue);
void tw_wheel_forget_crowd(struct tw_wheel *wheel);
const struct tw_queue *tw_wheel_earliest_queue(const struct tw_wheel *wheel);
struct tw_level *tw_wheel_level_of(struct tw_wheel *wheel, const struct tw_queue *queue);
struct tw_queue *tw_wheel_next_queue(struct tw_wheel *wheel, u32 *position);

u64 tw_wheel_find_slot(struct tw_wheel *wheel, u64 tick);
void tw_wheel_prepend(struct tw_wheel *wheel, struct tw_entry entry, u64 tick);
struct tw_chunk *tw_level_extend(struct tw_wheel *wheel, struct tw_level *level,
				 struct tw_queue *queue, u64 tick);

/* The slot that is @index from the origin. That follows from a caller's deadline, so is clamped. */
static inline struct tw_slot *tw_level_nth_slot(const struct tw_level *level, unsigned long index)
{
	if (index >= level->ring)
		index -= level->ring;
	return &level->slots[array_index_nospec(index, (unsigned long)level->ring)];
}

static inline struct tw_slot *tw_level_slot(const struct tw_level *level, u64 tick)
{
	return tw_level_nth_slot(level, div64_u64(tick - level->origin, level->width));
}

static inline u64 tw_level_slot_start(const struct tw_level *level, u64 tick)
{
	return div64_u64(tick, level->width) * level->width;
}

/* The caller adds to the level's count of entries. */
static inline void tw_level_push(struct tw_wheel *wheel, struct tw_level *level,
				 struct tw_queue *queue, struct tw_entry entry, u64 tick)
{
	struct tw_chunk *chunk = queue->newest;

	if (!tw_chunk_has_room(chunk))
		chunk = tw_level_extend(wheel, level, queue, tick);
	tw_chunk_push(chunk, entry);
	if (likely(tick >= chunk->earliest))
		return;
	chunk->earliest = tick;
	if (tick >= level->earliest)
		return;
	level->earliest = tick;
	level->wake = min(level->wake, tick);
	wheel->earliest = min(wheel->earliest, tick);
	wheel->wake = min(wheel->wake, tick);
}

/* Put an entry at the back of its slot. Adds come in runs for one slot, so that is kept. */
static inline void tw_wheel_append(struct tw_wheel *wheel, struct tw_entry entry, u64 tick)
{
	if (tick - wheel->recent.start >= wheel->recent.width)
		tick = tw_wheel_find_slot(wheel, tick);
	wheel->recent.level->entries++;
	tw_level_push(wheel, wheel->recent.level, &wheel->recent.slot->added, entry, tick);
}

/*
 * Take the newest or the oldest chunk out of one of @level's queues. The caller deals
 * with its entries, frees it, and in the end calls tw_wheel_refresh().
 */
static inline void tw_level_take(struct tw_wheel *wheel, struct tw_level *level,
				 struct tw_chunk *chunk)
{
	level->entries -= chunk->count;
	tw_chunk_detach(&wheel->pool, chunk);
}

/* Is there something that should have expired? */
static inline bool tw_wheel_behind(const struct tw_wheel *wheel)
{
	return wheel->earliest <= wheel->now;
}

#endif /* TW_WHEEL_H */
