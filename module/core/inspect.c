// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "inspect.h"
#include "sweep.h"
#include "timer.h"

/* How many places one step of a listing may look in, and what a gap counts as. */
#define TW_LIST_BUDGET	256
#define TW_GAP_COST	64

/* Fill in @entry, if the timer is pending. */
static bool tw_timer_describe(struct tw_ref ref, struct twheel_entry *entry, s64 offset)
{
	u32 tag = ref.timer->tag;
	s64 deadline;

	if (tag == TW_VACANT)
		return false;
	deadline = ref.timer->deadline;
	if (tag & TW_OPEN) {
		u64 word = tw_cell_read(ref.cell);

		if (!tw_word_is_armed(word))
			return false;
		deadline = tw_word_deadline(word);
	}
	*entry = (struct twheel_entry){
		.key = tw_key_of(ref),
		.deadline = tw_time_to_caller(deadline, offset),
		.flags = (tag & TW_LEASE ? TWHEEL_ENTRY_LEASE : 0) |
			 ((tag & TW_PLACE) == TW_READY ? TWHEEL_ENTRY_EXPIRED : 0),
	};
	if (tag & TW_REPEATS) {
		entry->period_ns = tw_repeat_of(ref)->period;
		entry->attempts = tw_repeat_of(ref)->attempts;
	}
	return true;
}

/* Fill in @entry from its key, if that is pending. */
bool tw_engine_query(const struct tw_engine *engine, struct twheel_entry *entry, s64 offset)
{
	return tw_timer_describe(tw_store_find(&engine->store, entry->key).ref, entry, offset);
}

/*
 * One bounded step, which may find nothing although @cursor is not at the end. The
 * cursor is an id, and a timer keeps its id while it is pending.
 */
unsigned int tw_engine_list(const struct tw_engine *engine, u64 *cursor,
			    struct twheel_entry *entries, unsigned int max, s64 offset)
{
	const u64 end = (u64)TW_BLOCKS_END * TW_BLOCK_TIMERS;
	unsigned int count = 0;

	for (int budget = TW_LIST_BUDGET; budget > 0 && count < max && *cursor < end; budget--) {
		u32 number = (u32)*cursor / TW_BLOCK_TIMERS;
		const struct tw_block *block = tw_store_next_block(&engine->store, &number);

		if (block) {
			count += tw_timer_describe(tw_ref_in(block, *cursor), &entries[count],
						   offset);
			++*cursor;
		} else {
			*cursor = (u64)number * TW_BLOCK_TIMERS;
			budget -= TW_GAP_COST;
		}
	}
	if (*cursor >= end)
		*cursor = TWHEEL_LIST_END;
	return count;
}

/* Is this entry's timer really due at the wheel's earliest tick? */
static bool tw_entry_is_earliest(struct tw_engine *engine, struct tw_entry entry)
{
	struct tw_ref ref = tw_ref_to(&engine->store.blocks, entry.id);

	return tw_entry_is_current(entry, ref) && tw_timer_visit(engine, ref) &&
	       tw_engine_tick_of(engine, ref.timer->deadline) == engine->wheel.earliest;
}

/*
 * The wheel's earliest tick is a lower bound. It is exact once a timer is found that is
 * due then. Otherwise its queue is swept, which raises the bound and passes each
 * cancelled timer only once.
 */
static bool tw_find_earliest(struct tw_engine *engine, int budget)
{
	while (engine->wheel.earliest != TW_NO_TICK) {
		const struct tw_queue *queue = tw_wheel_earliest_queue(&engine->wheel);

		if (tw_entry_is_earliest(engine, tw_queue_oldest(queue)->entries[0]) ||
		    (engine->earliest_tick != TW_NO_TICK &&
		     tw_entry_is_earliest(engine, engine->earliest)))
			return true;
		if (budget <= 0)
			return false;
		if (!tw_sweep_in_progress(engine))
			tw_sweep_begin(engine, queue);
		budget = tw_sweep_continue(engine, budget);
	}
	return true;
}

/* When the next event can be read. False if @budget ran out, and @time is a lower bound. */
bool tw_engine_next_due(struct tw_engine *engine, s64 *time, int budget)
{
	bool exact = engine->ready_count || tw_find_earliest(engine, budget);

	*time = engine->ready_count ? engine->now : max(tw_engine_next_urgent(engine), engine->now);
	return exact;
}

/* Fills in what the engine has at hand, and zeros. */
void tw_engine_stats(const struct tw_engine *engine, struct twheel_stats *stats)
{
	*stats = (struct twheel_stats){
		.timers = engine->timers,
		.ready = engine->ready_count,
		.memory = tw_engine_memory(engine),
		.expiries = engine->expiries,
		.moves = engine->moves,
		.visits = engine->visits,
		.level_count = engine->wheel.level_count,
	};
	for (unsigned int i = 0; i < engine->wheel.level_count; i++) {
		const struct tw_level *level = &engine->wheel.levels[i];

		stats->levels[i] = (struct twheel_level_stats){
			.slot_ns = level->width * engine->settings.tick_ns,
			.timers = level->entries,
			.slots = level->ring / 2,
			.occupied = bitmap_weight(level->occupied, level->ring),
		};
	}
}
