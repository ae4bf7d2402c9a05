// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "expire.h"
#include "sweep.h"
#include "timer.h"

/* Finding a queue to work on, or a new chunk, costs about as much as this many timers. */
#define TW_CHUNK_COST	3

/*
 * The cursor has reached a timer, which closes its cell. Returns false if the cell had
 * cancelled it, which ends it; or if it has to be filed again, because the cell had
 * postponed it or the wall clock has stepped back.
 */
static inline bool tw_timer_is_due(struct tw_engine *engine, struct tw_entry entry,
				   struct tw_ref ref, s64 cursor_ns)
{
	s64 deadline;

	if (likely(entry.tag & TW_OPEN)) {
		u64 word = tw_cell_close(ref.cell);

		if (!tw_word_is_armed(word)) {
			tw_timer_count_visit(engine, ref, -1);
			tw_timer_end(engine, ref);
			engine->entries--;
			return false;
		}
		deadline = tw_word_deadline(word);
		ref.timer->deadline = deadline;
		if (deadline > cursor_ns) {
			tw_cell_set(ref.cell, word);
			tw_timer_count_visit(engine, ref, deadline);
		}
	} else {
		deadline = ref.timer->deadline;
	}
	/* Judge by the cursor, not the clock, or it would overtake those in between. */
	if (likely(deadline <= cursor_ns))
		return true;
	tw_wheel_append(&engine->wheel, entry, tw_engine_tick_of(engine, deadline));
	return false;
}

static noinline void tw_expire_chunk(struct tw_engine *engine, const struct tw_chunk *chunk,
				     long order)
{
	s64 cursor_ns = tw_engine_time_of(engine, engine->wheel.cursor);
	u32 expired = 0;

	tw_fetch(engine, chunk->entries, chunk->count);
	tw_for_each_entry(i, chunk, order) {
		struct tw_entry entry = chunk->entries[i];
		struct tw_ref ref = tw_fetched_ref(engine, i, entry.id);

		if (!tw_entry_is_current(entry, ref)) {
			engine->entries--;
			continue;
		}
		if (!tw_timer_is_due(engine, entry, ref, cursor_ns))
			continue;
		entry.tag = (entry.tag & ~(TW_PLACE | TW_OPEN)) | TW_READY;
		ref.timer->tag = entry.tag;
		tw_queue_push(&engine->wheel.pool, &engine->ready, entry);
		tw_timer_trace_expiry(engine, ref);
		expired++;
	}
	engine->ready_count += expired;
	engine->expiries += expired;
}

/**
 * struct tw_cascade - a slot that is being moved one level down
 * @start: Its first tick.
 * @below: The level below.
 * @slots: The slots there that cover its ticks, which are in a row.
 * @slot_count: How many.
 * @moved: How many entries go there. It starts as all, so the usual entry needs no counting.
 */
struct tw_cascade {
	u64 start;
	struct tw_level *below;
	struct tw_slot *slots;
	unsigned long slot_count;
	u32 moved;
};

static inline struct tw_cascade tw_cascade_begin(struct tw_level *level, u32 count)
{
	u64 start = tw_level_slot_start(level, level->earliest);
	struct tw_level *below = level - 1;

	return (struct tw_cascade){
		.start = start,
		.below = below,
		.slots = tw_level_slot(below, start),
		.slot_count = below->ring / 2,
		.moved = count,
	};
}

static inline void tw_cascade_drop(struct tw_engine *engine, struct tw_cascade *cascade)
{
	engine->entries--;
	cascade->moved--;
}

/* @below_width is the level's own, given apart so that it can be a constant. */
static __always_inline void tw_cascade_entry(struct tw_engine *engine, struct tw_cascade *cascade,
					     struct tw_entry entry, s64 deadline, u64 below_width)
{
	u64 tick = tw_engine_tick_of(engine, deadline);
	u64 index = div64_u64(tick - cascade->start, below_width);
	struct tw_slot *slot;

	/* It was postponed, or the wall clock has stepped back. */
	if (unlikely(index >= cascade->slot_count)) {
		tw_wheel_prepend(&engine->wheel, entry, tick);
		cascade->moved--;
		return;
	}
	slot = &cascade->slots[array_index_nospec((unsigned long)index, cascade->slot_count)];
	tw_level_push(&engine->wheel, cascade->below, &slot->cascaded, entry, tick);
}

static inline void tw_cascade_end(struct tw_engine *engine, const struct tw_cascade *cascade)
{
	cascade->below->entries += cascade->moved;
	engine->moves += cascade->moved;
	trace_twheel_cascade(engine->id, cascade->below->number + 1,
			     tw_engine_time_of(engine, cascade->start), cascade->moved);
}

/*
 * On level 0 a timer costs an interrupt on its own tick. So cells are checked early, on
 * the way into level 0, and a whole slot of postponed timers costs one interrupt.
 */
static noinline void tw_cascade_last(struct tw_engine *engine, const struct tw_chunk *chunk,
				     long order)
{
	struct tw_cascade cascade = tw_cascade_begin(&engine->wheel.levels[1], chunk->count);

	tw_fetch(engine, chunk->entries, chunk->count);
	tw_for_each_entry(i, chunk, order) {
		const struct tw_entry *entry = &chunk->entries[i];
		struct tw_ref ref = tw_fetched_ref(engine, i, entry->id);

		if (tw_entry_is_current(*entry, ref) && tw_timer_visit(engine, ref))
			tw_cascade_entry(engine, &cascade, *entry, ref.timer->deadline, 1);
		else
			tw_cascade_drop(engine, &cascade);
	}
	tw_cascade_end(engine, &cascade);
}

static noinline void tw_cascade_upper(struct tw_engine *engine, struct tw_level *level,
				      const struct tw_chunk *chunk, long order)
{
	struct tw_cascade cascade = tw_cascade_begin(level, chunk->count);

	tw_fetch_timers(engine, chunk->entries, chunk->count);
	tw_for_each_entry(i, chunk, order) {
		const struct tw_timer *timer = engine->fetched.timers[i];

		if (likely(timer->tag == chunk->entries[i].tag))
			tw_cascade_entry(engine, &cascade, chunk->entries[i], timer->deadline,
					 cascade.below->width);
		else
			tw_cascade_drop(engine, &cascade);
	}
	tw_cascade_end(engine, &cascade);
}

/* Work through one part of @level's first slot. Returns what is left of @budget. */
static int tw_run_slot(struct tw_engine *engine, struct tw_level *level, int budget)
{
	struct tw_slot *slot = tw_level_slot(level, level->earliest);
	/*
	 * Level 0 expires from a slot's front, and the others cascade from its back. Either
	 * way the first part is read newest first, and the second oldest first.
	 */
	struct tw_queue *first = level->number ? &slot->added : &slot->cascaded;
	struct tw_queue *second = level->number ? &slot->cascaded : &slot->added;
	struct tw_queue *queue = first->newest ? first : second;
	struct tw_wheel *wheel = &engine->wheel;
	long order = queue == first ? -1 : 1;

	do {
		struct tw_chunk *chunk = order < 0 ? queue->newest : tw_queue_oldest(queue);
		u32 large_keys = engine->store.index.count;

		if (!list_empty(&chunk->link))
			tw_chunk_prefetch(order < 0 ? list_prev_entry(chunk, link) :
						      list_next_entry(chunk, link));
		tw_level_take(wheel, level, chunk);
		if (level->number == 0)
			tw_expire_chunk(engine, chunk, order);
		else if (level->number == 1)
			tw_cascade_last(engine, chunk, order);
		else
			tw_cascade_upper(engine, level, chunk, order);
		budget -= chunk->count + TW_CHUNK_COST +
			  (large_keys - engine->store.index.count) * TW_POOLED_COST;
		tw_chunk_free(&wheel->pool, chunk);
	} while (queue->newest && budget > 0);

	tw_wheel_refresh(wheel, level, queue);
	return budget - TW_CHUNK_COST;
}

/* Only one sweep can be in progress, so any other is finished first. */
static int tw_run_crowd(struct tw_engine *engine, int budget)
{
	struct tw_crowd *crowd = &engine->wheel.crowd;

	if (tw_sweep_in_progress(engine))
		return tw_sweep_continue(engine, budget);
	if (crowd->queue)
		tw_sweep_begin(engine, crowd->queue);
	else
		tw_wheel_forget_crowd(&engine->wheel);
	crowd->queue = NULL;
	return budget;
}

/* Expire what is due and cascade what is open, most urgent first, until @budget is spent. */
void tw_engine_run(struct tw_engine *engine, int budget)
{
	while (budget > 0 && tw_engine_has_work(engine)) {
		struct tw_level *level = tw_wheel_most_urgent(&engine->wheel);

		budget = level ? tw_run_slot(engine, level, budget) : tw_run_crowd(engine, budget);
	}
}
