/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A cascading timer wheel that counts in ticks. It has no clock, lock or
 * allocator.
 *
 * Each level is a ring of two revolutions: the cursor's and the next. An entry
 * goes in the lowest level whose ring reaches its tick. A slot above level 0
 * opens one slot's width before it starts; from then on the level below reaches
 * all of its ticks, so it can be drained early and a little at a time.
 *
 * Entries of one tick keep their order. The older ones are on the higher levels,
 * so inserts append, while a cascade moves a slot's tail to the head of a slot
 * exactly one level down. Skipping a level would overtake what waits there.
 */
#ifndef TW_WHEEL_H
#define TW_WHEEL_H

#include "env.h"

#define TW_NO_TICK	U64_MAX

/**
 * struct tw_entry - something filed in the wheel
 * @link: Its place in a slot. The owner's while it is not filed.
 * @state: Always the owner's. It is here to share a word.
 * @level: Where it is filed.
 * @tick: When it is due. The shortest tick needs 49 bits.
 */
struct tw_entry {
	struct list_head link;
	u64 state : 8;
	u64 level : 4;
	u64 tick : 52;
};

/**
 * struct tw_level - one ring of slots
 * @limit: The first tick beyond the ring's reach.
 * @origin: The last tick, not after the cursor, at which slot 0 started.
 * @width: Ticks per slot.
 * @first: The start of the earliest occupied slot, or TW_NO_TICK.
 * @slots: The ring.
 * @occupied: A bit for each slot that is not empty.
 * @ring: The number of slots: twice the radix.
 * @entries: How many are filed here.
 * @number: The level's index.
 */
struct tw_level {
	u64 limit;
	u64 origin;
	u64 width;
	u64 first;
	struct list_head *slots;
	unsigned long *occupied;
	u32 ring;
	u32 entries;
	u32 number;
};

/**
 * struct tw_wheel - the levels, and how far they have been worked through
 * @now: The last tick that has come.
 * @cursor: Everything before this tick has expired. It lags @now while there is
 *	work to catch up on, and never passes the start of an occupied slot.
 * @earliest: No occupied slot starts before this.
 * @next_work: Nothing is due and no slot opens before this.
 * @level_count: How many of @levels are in use.
 * @levels: Lowest first.
 *
 * Removals leave @earliest and @next_work too early; tw_wheel_pick() makes them
 * exact.
 */
struct tw_wheel {
	u64 now;
	u64 cursor;
	u64 earliest;
	u64 next_work;
	unsigned int level_count;
	struct tw_level levels[TWHEEL_LEVELS_MAX];
};

/* When @entry is really due: its own tick, a later one, or TW_NO_TICK. */
typedef u64 tw_due_fn(const struct tw_entry *entry, const void *context);

void tw_wheel_plan(struct tw_wheel *wheel, const u16 *radices, unsigned int count, u64 last_tick);
void tw_wheel_start(struct tw_wheel *wheel);
void tw_wheel_set_now(struct tw_wheel *wheel, u64 now);
struct tw_level *tw_wheel_pick(struct tw_wheel *wheel);
bool tw_wheel_find_next(const struct tw_wheel *wheel, tw_due_fn *due, const void *context,
			int budget, u64 *tick);

void tw_level_occupy(struct tw_wheel *wheel, struct tw_level *level, u32 index, u64 tick);
void tw_level_vacate(struct tw_level *level, const struct list_head *slot);

/*
 * list_add(), less the call that checks the neighbours on distributions' kernels.
 * That call is a fifth of an add, and half of a cascade.
 */
static __always_inline void tw_link_between(struct list_head *prev, struct list_head *link,
					    struct list_head *next)
{
	__list_del(prev, link);
	__list_del(link, next);
}

static inline u32 tw_level_index(const struct tw_level *level, u64 tick)
{
	u32 index = div64_u64(tick - level->origin, level->width);

	return index < level->ring ? index : index - level->ring;
}

static inline struct list_head *tw_level_first_slot(const struct tw_level *level)
{
	return &level->slots[tw_level_index(level, level->first)];
}

/* The slot for @tick, marked as occupied because the caller is about to fill it. */
static __always_inline struct list_head *tw_level_claim(struct tw_wheel *wheel,
							struct tw_level *level, u64 tick)
{
	u32 index = tw_level_index(level, tick);
	struct list_head *slot = &level->slots[index];

	if (unlikely(list_empty(slot)))
		tw_level_occupy(wheel, level, index, tick);
	return slot;
}

/* Is there something that should have expired, or that holds up what should? */
static inline bool tw_wheel_behind(const struct tw_wheel *wheel)
{
	return wheel->earliest <= wheel->now;
}

/* @tick is not before the cursor, nor after the plan's last tick. */
static __always_inline void tw_wheel_insert(struct tw_wheel *wheel, struct tw_entry *entry,
					    u64 tick)
{
	struct tw_level *level = wheel->levels;
	struct list_head *slot;

	while (tick >= level->limit)
		level++;
	entry->level = level->number;
	entry->tick = tick;
	level->entries++;
	slot = tw_level_claim(wheel, level, tick);
	tw_link_between(slot->prev, &entry->link, slot);
}

static __always_inline void tw_level_remove(struct tw_level *level, struct tw_entry *entry)
{
	struct list_head *prev = entry->link.prev, *next = entry->link.next;

	__list_del(prev, next);
	level->entries--;
	/* Only a slot's head can be on both sides of an entry. */
	if (unlikely(prev == next))
		tw_level_vacate(level, next);
}

static __always_inline void tw_wheel_remove(struct tw_wheel *wheel, struct tw_entry *entry)
{
	tw_level_remove(&wheel->levels[entry->level], entry);
}

/* Move the last entry of @slot, which is open on @level, one level down. */
static __always_inline void tw_wheel_cascade(struct tw_wheel *wheel, struct tw_level *level,
					     struct list_head *slot)
{
	struct tw_entry *entry = list_last_entry(slot, struct tw_entry, link);
	struct tw_level *below = level - 1;
	struct list_head *to = tw_level_claim(wheel, below, entry->tick);

	tw_level_remove(level, entry);
	entry->level = below->number;
	below->entries++;
	tw_link_between(to, &entry->link, to->next);
}

#endif /* TW_WHEEL_H */
