// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Looking at timers without changing them, or their cells. */

#include "timer.h"

/* How many places one step of a listing, or the search for the next event, may look in. */
#define TW_LIST_BUDGET	256
#define TW_NEXT_BUDGET	64

/* False if the timer is not pending. */
static bool tw_timer_deadline(const struct tw_timer *timer, s64 *deadline)
{
	if (timer->entry.state & TW_OPEN) {
		*deadline = tw_cell_peek(tw_timer_cell(timer));
		return *deadline >= 0;
	}
	*deadline = timer->deadline;
	return timer->entry.state & TW_PENDING;
}

static bool tw_timer_describe(const struct tw_engine *engine, const struct tw_timer *timer,
			      struct twheel_entry *entry, s64 offset)
{
	unsigned int state;
	s64 deadline;

	if (!timer || !tw_timer_deadline(timer, &deadline))
		return false;
	state = timer->entry.state;
	*entry = (struct twheel_entry){
		.key = tw_timer_key(timer),
		.deadline = tw_time_to_caller(deadline, offset),
		.flags = (state & TW_LEASE ? TWHEEL_ENTRY_LEASE : 0) |
			 (state & TW_READY ? TWHEEL_ENTRY_EXPIRED : 0),
	};
	if (state & TW_REPEATS)
		entry->period_ns = tw_timer_repeat(&engine->store, timer)->period;
	return true;
}

/* Fill in @entry from its key, if that is pending. */
bool tw_engine_query(const struct tw_engine *engine, struct twheel_entry *entry, s64 offset)
{
	struct tw_map_node **link;

	return tw_timer_describe(engine, tw_store_find(&engine->store, entry->key, &link), entry,
				 offset);
}

/* One bounded step, which may find nothing although @cursor is not at the end. */
unsigned int tw_engine_list(const struct tw_engine *engine, u64 *cursor,
			    struct twheel_entry *entries, unsigned int max, s64 offset)
{
	unsigned int count = 0;

	for (int i = 0; i < TW_LIST_BUDGET && count < max && *cursor != TWHEEL_LIST_END; i++)
		count += tw_timer_describe(engine, tw_store_walk(&engine->store, cursor),
					   &entries[count], offset);
	return count;
}

static u64 tw_entry_due(const struct tw_entry *entry, const void *context)
{
	const struct tw_timer *timer = container_of(entry, struct tw_timer, entry);
	const struct tw_engine *engine = context;
	s64 deadline;

	if (!(entry->state & TW_OPEN))
		return entry->tick;
	if (!tw_timer_deadline(timer, &deadline))
		return TW_NO_TICK;
	return max_t(u64, entry->tick, tw_tick_of(deadline, engine->settings.tick_ns));
}

/* When the next event can be read. False if @time is only a lower bound. */
bool tw_engine_next_due(const struct tw_engine *engine, s64 *time, s64 offset)
{
	bool exact = true;
	u64 tick = 0;

	if (!engine->ready_count)
		exact = tw_wheel_find_next(&engine->wheel, tw_entry_due, engine, TW_NEXT_BUDGET,
					   &tick);
	*time = tw_time_to_caller(max(tw_engine_time_of(engine, tick), engine->now), offset);
	return exact;
}

/* Fills in all of @stats but the counts of runs, which are the owner's. */
void tw_engine_stats(const struct tw_engine *engine, struct twheel_stats *stats)
{
	*stats = (struct twheel_stats){
		.timers = engine->timers,
		.ready = engine->ready_count,
		.memory = engine->memory,
		.expiries = engine->expiries,
		.moves = engine->moves,
		.visits = engine->visits,
		.level_count = engine->wheel.level_count,
	};
	for (unsigned int i = 0; i < engine->wheel.level_count; i++) {
		const struct tw_level *level = &engine->wheel.levels[i];

		stats->levels[i] = (struct twheel_level_stats){
			.slot_ns = tw_engine_time_of(engine, level->width),
			.timers = level->entries,
			.slots = level->ring / 2,
			.occupied = bitmap_weight(level->occupied, level->ring),
		};
	}
}
