// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "expire.h"
#include "timer.h"

/* Finding a queue to work on, or a new chunk, costs about as much as this many timers. */
#define TW_CHUNK_COST	3

/* The wheel has reached an entry. Its cell may have cancelled or postponed it since. */
static inline void tw_expire_entry(struct tw_engine *engine, struct tw_entry entry,
				   struct tw_ref ref, s64 cursor_ns)
{
	struct tw_timer *timer;

	if (!tw_entry_is_current(entry, ref)) {
		engine->entries--;
		return;
	}
	timer = tw_timer_of(ref);
	if (entry.tag & TW_OPEN) {
		u64 word = tw_cell_close(tw_cell_of(ref));

		if (!tw_word_is_armed(word)) {
			tw_timer_count_visit(engine, ref, -1);
			tw_timer_end(engine, ref);
			engine->entries--;
			return;
		}
		timer->deadline = tw_word_deadline(word);
		if (timer->deadline > cursor_ns) {
			tw_cell_set(tw_cell_of(ref), word);
			tw_timer_count_visit(engine, ref, timer->deadline);
		}
	}
	/* Judge by the cursor, not the clock, or it would overtake those in between. */
	if (timer->deadline <= cursor_ns)
		tw_timer_expire(engine, ref, entry.tag & TW_REPEATS);
	else
		tw_wheel_append(&engine->wheel, entry, tw_engine_tick_of(engine, timer->deadline));
}

/* @backwards is for the cascaded part of a slot, whose newest entry is its front. */
static void tw_expire_chunk(struct tw_engine *engine, const struct tw_chunk *chunk, bool backwards)
{
	s64 cursor_ns = tw_engine_time_of(engine, engine->wheel.cursor);
	struct tw_block *blocks[TW_CHUNK_ENTRIES];
	long count = chunk->count, step = backwards ? -1 : 1;

	tw_entries_fetch_cells(engine, chunk->entries, count, blocks);
	for (long i = backwards ? count - 1 : 0; count--; i += step)
		tw_expire_entry(engine, chunk->entries[i],
				(struct tw_ref){ blocks[i], chunk->entries[i].id }, cursor_ns);
}

/*
 * On level 0 a timer costs an interrupt on its own tick. So cells are checked early, on
 * the way into level 0, and a whole slot of postponed timers costs one interrupt.
 *
 * @backwards is for the added part of a slot, whose newest entry is its back.
 */
static void tw_cascade_chunk(struct tw_engine *engine, struct tw_level *level,
			     const struct tw_chunk *chunk, bool backwards)
{
	u64 start = tw_level_slot_start(level, level->earliest);
	long count = chunk->count, step = backwards ? -1 : 1;
	struct tw_block *blocks[TW_CHUNK_ENTRIES];
	struct tw_wheel *wheel = &engine->wheel;
	bool check_cells = level->number == 1;
	u32 moved = count;

	if (check_cells)
		tw_entries_fetch_cells(engine, chunk->entries, count, blocks);
	else
		tw_entries_fetch(engine, chunk->entries, count, blocks);

	for (long i = backwards ? count - 1 : 0; count--; i += step) {
		struct tw_entry entry = chunk->entries[i];
		struct tw_ref ref = { blocks[i], entry.id };
		struct tw_level *to = level - 1;
		u64 tick;

		if (!tw_entry_is_current(entry, ref) || (check_cells && !tw_timer_visit(engine, ref))) {
			engine->entries--;
			moved--;
			continue;
		}
		tick = tw_engine_tick_of(engine, tw_timer_of(ref)->deadline);
		if (unlikely(tick - start >= level->width)) {
			to = tw_wheel_level_for(wheel, tick);
			moved--;
		}
		tw_level_prepend(wheel, to, entry, tick);
	}
	engine->moves += moved;
	trace_twheel_cascade(engine->id, level->number, tw_engine_time_of(engine, start), moved);
}

/* Work through one part of @level's first slot. Returns what is left of @budget. */
static int tw_run_slot(struct tw_engine *engine, struct tw_level *level, int budget)
{
	struct tw_slot *slot = tw_level_slot(level, level->earliest);
	/* Level 0 is taken from the front and the others from the back: newest first. */
	struct tw_queue *first = level->number ? &slot->added : &slot->cascaded;
	struct tw_queue *second = level->number ? &slot->cascaded : &slot->added;
	struct tw_queue *queue = first->newest ? first : second;
	struct tw_wheel *wheel = &engine->wheel;
	bool backwards = queue == first;

	do {
		struct tw_chunk *chunk = backwards ? queue->newest : tw_queue_oldest(queue);
		u32 large_keys = engine->store.index.count;

		if (!list_empty(&chunk->link))
			tw_chunk_prefetch(backwards ? list_prev_entry(chunk, link) :
						      list_next_entry(chunk, link));
		tw_level_take(wheel, level, chunk);
		if (level->number)
			tw_cascade_chunk(engine, level, chunk, backwards);
		else
			tw_expire_chunk(engine, chunk, backwards);
		budget -= chunk->count + TW_CHUNK_COST +
			  (large_keys - engine->store.index.count) * TW_POOLED_COST;
		tw_chunk_free(&wheel->pool, chunk);
	} while (queue->newest && budget > 0);

	tw_wheel_refresh(wheel, level, queue);
	return budget - TW_CHUNK_COST;
}

/* Expire what is due and cascade what is open, most urgent first, until @budget is spent. */
void tw_engine_run(struct tw_engine *engine, int budget)
{
	while (budget > 0 && tw_engine_has_work(engine))
		budget = tw_run_slot(engine, tw_wheel_most_urgent(&engine->wheel), budget);
}
