// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "wheel.h"

/* The radix of levels above those asked for. Seven of them outreach any deadline. */
#define TW_ADDED_RADIX	64
/* A queue of this many chunks is a crowd. */
#define TW_CROWD_CHUNKS	512

#define tw_for_each_level(level, wheel) \
	for (level = (wheel)->levels; level < (wheel)->levels + (wheel)->level_count; level++)

#define tw_for_each_busy_level(level, wheel)					\
	for (unsigned long busy = (wheel)->busy_levels;				\
	     busy && (level = &(wheel)->levels[__ffs(busy)]); busy &= busy - 1)

static void tw_wheel_turn_rings(struct tw_wheel *wheel)
{
	struct tw_level *level;

	tw_for_each_level(level, wheel) {
		u64 span = level->width * (level->ring / 2);
		u64 revolution;

		/* Within one revolution here means within one on every level above. */
		if (wheel->cursor + span < level->limit)
			break;
		revolution = div64_u64(wheel->cursor, span);
		level->origin = (revolution & ~1ULL) * span;
		level->limit = (revolution + 2) * span;
	}
	wheel->recent.width = 0;
}

void tw_wheel_set_now(struct tw_wheel *wheel, u64 now)
{
	wheel->now = now;
	wheel->cursor = min(now, wheel->earliest);
	if (unlikely(wheel->cursor + wheel->levels[0].ring / 2 >= wheel->levels[0].limit))
		tw_wheel_turn_rings(wheel);
}

/**
 * tw_wheel_plan() - choose the levels
 * @wheel: Zeroed.
 * @radices: Slots per revolution, lowest level first, ended by 0 or by @count.
 * @count: The length of @radices.
 * @last_tick: The last tick that must fit.
 *
 * The caller then gives each level its slots and its bitmap, zeroed.
 */
void tw_wheel_plan(struct tw_wheel *wheel, const u16 *radices, unsigned int count, u64 last_tick)
{
	u32 n = 0, slots = 0;

	for (u64 width = 1; width <= last_tick; n++) {
		u32 radix = n < count ? radices[n] : 0;

		if (!radix)
			radix = min_t(u64, TW_ADDED_RADIX, div64_u64(last_tick, width) + 1);
		wheel->levels[n] = (struct tw_level){
			.number = n,
			.width = width,
			.ring = 2 * radix,
			.earliest = TW_NO_TICK,
			.wake = TW_NO_TICK,
		};
		slots += 2 * radix;
		width *= radix;
	}
	wheel->level_count = n;
	wheel->earliest = TW_NO_TICK;
	wheel->wake = TW_NO_TICK;
	wheel->crowd.sweep_at = TW_NO_TICK;
	tw_chunk_pool_init(&wheel->pool, 2 * slots + 1);
	tw_wheel_turn_rings(wheel);
}

/* When the slot that holds @tick can be worked on. */
static u64 tw_level_opening(const struct tw_level *level, u64 tick)
{
	u64 start;

	if (!level->number)
		return tick;
	start = tw_level_slot_start(level, tick);
	return start - min(start, level->width);
}

/*
 * A slot with one chunk in each part is cheap enough to cascade when its first entry is
 * due, so a lone timer costs one wake-up. A large one is begun as soon as it opens.
 */
static bool tw_slot_is_large(const struct tw_slot *slot)
{
	return (slot->added.newest && !list_empty(&slot->added.newest->link)) ||
	       (slot->cascaded.newest && !list_empty(&slot->cascaded.newest->link));
}

static u32 tw_level_index_of(const struct tw_level *level, const struct tw_queue *queue)
{
	return ((unsigned long)queue - (unsigned long)level->slots) / sizeof(struct tw_slot);
}

static void tw_wheel_note_crowd(struct tw_wheel *wheel, const struct tw_queue *queue, u64 tick)
{
	struct tw_crowd *crowd = &wheel->crowd;
	u64 lead;

	if (!crowd->entries_per_tick || (crowd->sweep_at != TW_NO_TICK && crowd->tick < tick))
		return;
	lead = div64_u64((u64)queue->newest->depth * TW_CHUNK_ENTRIES, crowd->entries_per_tick) + 1;
	/* Entries that arrive later than that have only just been looked at. */
	if (tick <= wheel->now + lead)
		return;
	crowd->queue = queue;
	crowd->tick = tick;
	crowd->sweep_at = tick - lead;
	wheel->wake = min(wheel->wake, crowd->sweep_at);
}

/* Give one of @level's queues a new chunk, for an entry that is due at @tick. */
struct tw_chunk *tw_level_extend(struct tw_wheel *wheel, struct tw_level *level,
				 struct tw_queue *queue, u64 tick)
{
	if (!queue->newest) {
		__set_bit(tw_level_index_of(level, queue), level->occupied);
		wheel->busy_levels |= 1UL << level->number;
	} else if (list_empty(&queue->newest->link)) {
		/* The slot becomes large. */
		level->wake = min(level->wake, tw_level_opening(level, tick));
		wheel->wake = min(wheel->wake, level->wake);
	} else if (!level->number && queue->newest->depth >= TW_CROWD_CHUNKS) {
		tw_wheel_note_crowd(wheel, queue, tick);
	}
	return tw_queue_extend(&wheel->pool, queue);
}

/* @width is the level's own, given apart so that level 0 needs no division. */
static inline void tw_wheel_set_recent(struct tw_wheel *wheel, struct tw_level *level, u64 tick,
				       u64 width)
{
	u64 slots = div64_u64(tick - level->origin, width);

	wheel->recent.start = level->origin + slots * width;
	wheel->recent.width = width;
	wheel->recent.level = level;
	wheel->recent.slot = tw_level_nth_slot(level, slots);
}

/*
 * Make the slot for @tick, which is not before the cursor, the recent one. Returns @tick,
 * or the last that the wheel reaches if that is less.
 */
u64 tw_wheel_find_slot(struct tw_wheel *wheel, u64 tick)
{
	struct tw_level *level = wheel->levels;

	if (tick < level->limit) {
		tw_wheel_set_recent(wheel, level, tick, 1);
		return tick;
	}
	tick = min(tick, wheel->levels[wheel->level_count - 1].limit - 1);
	while (tick >= level->limit)
		level++;
	level = &wheel->levels[array_index_nospec(level->number, TWHEEL_LEVELS_MAX)];
	tw_wheel_set_recent(wheel, level, tick, level->width);
	return tick;
}

/* Put an entry at the front of its slot. */
void tw_wheel_prepend(struct tw_wheel *wheel, struct tw_entry entry, u64 tick)
{
	if (tick - wheel->recent.start >= wheel->recent.width)
		tick = tw_wheel_find_slot(wheel, tick);
	wheel->recent.level->entries++;
	tw_level_push(wheel, wheel->recent.level, &wheel->recent.slot->cascaded, entry, tick);
}

static void tw_level_refresh(struct tw_wheel *wheel, struct tw_level *level)
{
	const struct tw_slot *slot;
	u32 index;

	if (!level->entries) {
		wheel->busy_levels &= ~(1UL << level->number);
		level->earliest = TW_NO_TICK;
		level->wake = TW_NO_TICK;
		return;
	}
	index = find_next_bit(level->occupied, level->ring,
			      tw_level_slot(level, level->earliest) - level->slots);
	if (index == level->ring)
		index = find_first_bit(level->occupied, level->ring);
	slot = &level->slots[index];
	level->earliest = min(tw_queue_earliest(&slot->added), tw_queue_earliest(&slot->cascaded));
	level->wake = level->earliest;
	if (!level->number)
		return;

	/* Only these two slots open before that tick. */
	if (tw_slot_is_large(slot))
		level->wake = tw_level_opening(level, level->earliest);
	else if (tw_slot_is_large(index + 1 < level->ring ? slot + 1 : level->slots))
		level->wake = tw_level_slot_start(level, level->earliest);
}

static void tw_wheel_summarise(struct tw_wheel *wheel)
{
	u64 earliest = TW_NO_TICK, wake = wheel->crowd.sweep_at;
	const struct tw_level *level;

	tw_for_each_busy_level(level, wheel) {
		earliest = min(earliest, level->earliest);
		wake = min(wake, level->wake);
	}
	wheel->earliest = earliest;
	wheel->wake = wake;
	tw_wheel_set_now(wheel, wheel->now);
}

/* Bring the summaries and the cursor up to date, after entries have left @queue. */
void tw_wheel_refresh(struct tw_wheel *wheel, struct tw_level *level, const struct tw_queue *queue)
{
	u32 index = tw_level_index_of(level, queue);

	if (!level->slots[index].added.newest && !level->slots[index].cascaded.newest)
		__clear_bit(index, level->occupied);
	tw_level_refresh(wheel, level);
	tw_wheel_summarise(wheel);
}

/* The crowd has been swept. */
void tw_wheel_forget_crowd(struct tw_wheel *wheel)
{
	wheel->crowd.sweep_at = TW_NO_TICK;
	tw_wheel_summarise(wheel);
}

/*
 * The level whose first slot should be worked on now, or NULL. If that is level 0, the
 * slot is the cursor's and is expired from the front. Others are cascaded from the back.
 */
struct tw_level *tw_wheel_most_urgent(struct tw_wheel *wheel)
{
	struct tw_level *level, *urgent = NULL;

	/* On a tie the higher level wins: it holds the older entries. */
	tw_for_each_busy_level(level, wheel)
		if (level->wake <= wheel->now && (!urgent || level->earliest <= urgent->earliest))
			urgent = level;
	return urgent;
}

/* A queue whose earliest tick is the wheel's. The wheel has entries. */
const struct tw_queue *tw_wheel_earliest_queue(const struct tw_wheel *wheel)
{
	const struct tw_level *level = wheel->levels;
	const struct tw_slot *slot;

	while (level->earliest != wheel->earliest)
		level++;
	slot = tw_level_slot(level, level->earliest);
	return tw_queue_earliest(&slot->added) == wheel->earliest ? &slot->added : &slot->cascaded;
}

/* The level that @queue belongs to, or NULL if it is not in a slot. */
struct tw_level *tw_wheel_level_of(struct tw_wheel *wheel, const struct tw_queue *queue)
{
	struct tw_level *level;

	tw_for_each_busy_level(level, wheel)
		if ((unsigned long)queue - (unsigned long)level->slots <
		    level->ring * sizeof(struct tw_slot))
			return level;
	return NULL;
}

/* Step through the queues of the occupied slots, from a zero @position. NULL at the end. */
struct tw_queue *tw_wheel_next_queue(struct tw_wheel *wheel, u32 *position)
{
	struct tw_level *level;
	u32 first = 0;

	tw_for_each_level(level, wheel) {
		u32 from = max(*position, first) - first;
		u32 index = find_next_bit(level->occupied, level->ring, from / 2);

		if (index < level->ring) {
			struct tw_slot *slot = &level->slots[index];
			u32 part = max(from, 2 * index);

			*position = first + part + 1;
			return part % 2 ? &slot->added : &slot->cascaded;
		}
		first += 2 * level->ring;
	}
	return NULL;
}
