// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "sweep.h"
#include "timer.h"

/* Closing the gap in a chunk and refreshing the wheel cost about as much as this many timers. */
#define TW_SWEEP_COST	8

/* No other sweep is in progress. */
void tw_sweep_begin(struct tw_engine *engine, const struct tw_queue *queue)
{
	if (queue->newest)
		engine->wheel.pool.sweeping = tw_queue_oldest(queue);
	engine->earliest_tick = TW_NO_TICK;
}

static void tw_sweep_ready_chunk(struct tw_engine *engine, struct tw_chunk *chunk)
{
	u32 kept = 0;

	for (u32 i = 0; i < chunk->count; i++) {
		struct tw_entry entry = chunk->entries[i];

		if (tw_entry_is_current(entry, tw_ref_to(&engine->store.blocks, entry.id)))
			chunk->entries[kept++] = entry;
	}
	engine->entries -= chunk->count - kept;
	chunk->count = kept;
	tw_chunk_swept(&engine->wheel.pool, chunk, TW_NO_TICK);
}

static void tw_sweep_slot_chunk(struct tw_engine *engine, struct tw_level *level,
				struct tw_chunk *chunk)
{
	u64 start = tw_level_slot_start(level, chunk->earliest), earliest = TW_NO_TICK;
	const struct tw_queue *queue = chunk->queue;
	struct tw_wheel *wheel = &engine->wheel;
	u32 count = chunk->count, kept = 0;

	tw_fetch(engine, chunk->entries, count);
	for (u32 i = 0; i < count; i++) {
		struct tw_entry entry = chunk->entries[i];
		struct tw_ref ref = tw_fetched_ref(engine, i, entry.id);
		u64 tick;

		if (!tw_entry_is_current(entry, ref) || !tw_timer_visit(engine, ref)) {
			engine->entries--;
			continue;
		}
		tick = tw_engine_tick_of(engine, ref.timer->deadline);
		if (tick - start >= level->width) {
			tw_wheel_append(wheel, entry, tick);
			continue;
		}
		chunk->entries[kept++] = entry;
		earliest = min(earliest, tick);
		if (tick < engine->earliest_tick) {
			engine->earliest = entry;
			engine->earliest_tick = tick;
		}
	}
	level->entries -= count - kept;
	chunk->count = kept;
	tw_chunk_swept(&wheel->pool, chunk, earliest);
	tw_wheel_refresh(wheel, level, queue);
}

/* Go on with the sweep that is in progress. Returns what is left of @budget. */
int tw_sweep_continue(struct tw_engine *engine, int budget)
{
	while (tw_sweep_in_progress(engine) && budget > 0) {
		struct tw_chunk *chunk = engine->wheel.pool.sweeping;
		struct tw_level *level = tw_wheel_level_of(&engine->wheel, chunk->queue);
		u32 large_keys = engine->store.index.count;

		budget -= chunk->count + TW_SWEEP_COST;
		if (level)
			tw_sweep_slot_chunk(engine, level, chunk);
		else
			tw_sweep_ready_chunk(engine, chunk);
		budget -= (large_keys - engine->store.index.count) * TW_POOLED_COST;
	}
	return budget;
}
