// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "wheel.h"

/* The radix of levels above those asked for. Seven of them outreach any deadline. */
#define TW_ADDED_RADIX	64

/**
 * tw_wheel_plan() - choose the levels
 * @wheel: Zeroed.
 * @radices: Slots per revolution, lowest level first, ended by 0 or by @count.
 * @count: The length of @radices.
 * @last_tick: The last tick that must fit.
 *
 * The caller then gives each level its slots and a zeroed bitmap.
 */
void tw_wheel_plan(struct tw_wheel *wheel, const u16 *radices, unsigned int count, u64 last_tick)
{
	unsigned int n = 0;
	u64 width = 1;

	for (; width <= last_tick; n++) {
		u32 radix = n < count ? radices[n] : 0;

		if (!radix)
			radix = min_t(u64, TW_ADDED_RADIX, div64_u64(last_tick, width) + 1);
		wheel->levels[n].number = n;
		wheel->levels[n].width = width;
		wheel->levels[n].ring = 2 * radix;
		width *= radix;
	}
	wheel->level_count = n;
}

#define tw_for_each_level(level, wheel) \
	for (level = (wheel)->levels; level < (wheel)->levels + (wheel)->level_count; level++)

static void tw_wheel_move_cursor(struct tw_wheel *wheel)
{
	struct tw_level *level;

	wheel->cursor = min(wheel->now, wheel->earliest);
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
}

void tw_wheel_set_now(struct tw_wheel *wheel, u64 now)
{
	wheel->now = now;
	tw_wheel_move_cursor(wheel);
}

void tw_wheel_start(struct tw_wheel *wheel)
{
	struct tw_level *level;

	tw_for_each_level(level, wheel) {
		level->first = TW_NO_TICK;
		for (u32 i = 0; i < level->ring; i++)
			INIT_LIST_HEAD(&level->slots[i]);
	}
	wheel->earliest = TW_NO_TICK;
	wheel->next_work = TW_NO_TICK;
	tw_wheel_move_cursor(wheel);
}

/* When the earliest slot of a level that is not empty can be worked on. */
static u64 tw_level_opening(const struct tw_level *level)
{
	if (!level->number)
		return level->first;
	return level->first - min(level->first, level->width);
}

/* The start of the first occupied slot from the one that starts at @start. */
static u64 tw_level_scan(const struct tw_level *level, u64 start)
{
	u32 from, found;

	if (start >= level->limit)
		return TW_NO_TICK;
	from = tw_level_index(level, start);
	found = find_next_bit(level->occupied, level->ring, from);
	if (found == level->ring)
		found += find_first_bit(level->occupied, level->ring);
	start += (found - from) * level->width;
	return start < level->limit ? start : TW_NO_TICK;
}

void tw_level_occupy(struct tw_wheel *wheel, struct tw_level *level, u32 index, u64 tick)
{
	__set_bit(index, level->occupied);
	if (tick >= level->first)
		return;
	level->first = div64_u64(tick, level->width) * level->width;
	wheel->earliest = min(wheel->earliest, level->first);
	wheel->next_work = min(wheel->next_work, tw_level_opening(level));
}

void tw_level_vacate(struct tw_level *level, const struct list_head *slot)
{
	__clear_bit(slot - level->slots, level->occupied);
	if (!level->entries)
		level->first = TW_NO_TICK;
	else if (slot == tw_level_first_slot(level))
		level->first = tw_level_scan(level, level->first);
}

/**
 * tw_wheel_pick() - bring the cursor up to date and find the most urgent work
 * @wheel: The wheel.
 *
 * Return: NULL if there is nothing to do yet. Level 0 if its first slot is the
 * cursor's and should be expired, from the head. Else a level to cascade.
 */
struct tw_level *tw_wheel_pick(struct tw_wheel *wheel)
{
	u64 earliest = TW_NO_TICK, next_work = TW_NO_TICK;
	struct tw_level *level, *urgent = NULL;

	tw_for_each_level(level, wheel) {
		u64 opening;

		if (!level->entries)
			continue;
		opening = tw_level_opening(level);
		earliest = min(earliest, level->first);
		next_work = min(next_work, opening);
		/* On a tie the higher level wins: it holds the older entries. */
		if (opening <= wheel->now && (!urgent || level->first <= urgent->first))
			urgent = level;
	}
	wheel->earliest = earliest;
	wheel->next_work = next_work;
	tw_wheel_move_cursor(wheel);
	return urgent;
}

/**
 * tw_wheel_find_next() - search for the earliest tick at which an entry is due
 * @wheel: The wheel.
 * @due: Says when an entry is due.
 * @context: For @due.
 * @budget: How many entries may be looked at.
 * @tick: The result, or TW_NO_TICK.
 *
 * Return: true if @tick is exact, false if it is only a lower bound.
 */
bool tw_wheel_find_next(const struct tw_wheel *wheel, tw_due_fn *due, const void *context,
			int budget, u64 *tick)
{
	u64 best = TW_NO_TICK, unseen = TW_NO_TICK;
	const struct tw_level *level;
	const struct tw_entry *entry;

	tw_for_each_level(level, wheel) {
		for (u64 start = level->first; start < min(best, unseen);
		     start = tw_level_scan(level, start + level->width)) {
			const struct list_head *slot = &level->slots[tw_level_index(level, start)];

			list_for_each_entry(entry, slot, link) {
				if (budget-- <= 0) {
					unseen = start;
					break;
				}
				*tick = due(entry, context);
				best = min(best, *tick);
				if (best == start)
					break;
			}
		}
	}
	*tick = min(best, unseen);
	return best <= unseen;
}
