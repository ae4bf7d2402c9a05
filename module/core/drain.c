// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A writer appends before it swaps, so the drain can get to a cell first:
 *
 *	writer				drain
 *	read stamp and word
 *	append				take the entry
 *					change the stamp
 *					barrier
 *	swap, if both are unchanged	read the word
 *
 * Either the swap comes before the new stamp, and the drain sees the new word, or it
 * fails, and the writer starts over with a new entry.
 */

#include "drain.h"
#include "timer.h"

/* Entries for each barrier. */
#define TW_DRAIN_BATCH	32u

/*
 * A cancelled cell is filed like an armed one, since it can be armed again for its
 * deadline with no new entry in the log.
 */
static void tw_drain_cell(struct tw_engine *engine, struct tw_ref ref, bool in_order,
			  s64 soonest)
{
	const struct tw_timer *timer = tw_timer_of(ref);
	u64 word = tw_cell_read(tw_cell_of(ref));
	s64 deadline = tw_word_deadline(word);

	if (!tw_timer_is_open(engine, ref) || word == TWHEEL_CELL_VACANT)
		return;
	if (timer->tag == TW_VACANT)
		engine->timers++;
	else if (deadline >= timer->deadline && !in_order)
		return;

	trace_twheel_add(engine->id, tw_key_of(ref), deadline, 0);
	/* Only a writer that ignores the horizon can name a tick that has expired. */
	tw_timer_enqueue(engine, ref, max(deadline, soonest), TW_OPEN);
}

static unsigned int tw_drain_batch(struct tw_engine *engine, s64 soonest)
{
	struct tw_block *blocks[TW_DRAIN_BATCH];
	struct tw_log log = engine->log;
	u32 max = min(log.offered, TW_DRAIN_BATCH), count;
	u64 stamp = ++engine->store.stamp;
	u32 slots[TW_DRAIN_BATCH];

	for (count = 0; count < max; count++, log.head++) {
		u64 slot = tw_log_peek(&log);
		struct tw_ref ref = tw_store_ref(&engine->store, tw_log_cell(slot));

		if (slot == log.head << TWHEEL_LOG_POSITION_SHIFT)
			break;
		slots[count] = slot;
		blocks[count] = ref.block;
		if (likely(ref.block)) {
			prefetch(tw_timer_of(ref));
			tw_cell_stamp(tw_cell_of(ref), stamp);
		}
	}
	engine->log.head += count;
	engine->log.offered -= count;

	smp_mb(); /* see the top of the file */
	for (u32 i = 0; i < count; i++)
		if (likely(blocks[i]))
			tw_drain_cell(engine, (struct tw_ref){ blocks[i], tw_log_cell(slots[i]) },
				      slots[i] & TWHEEL_LOG_IN_ORDER, soonest);
	return count;
}

/* Offer writers as much of the log as there is memory for. */
void tw_drain_offer(struct tw_engine *engine)
{
	u32 capacity = engine->wheel.pool.capacity;

	if (engine->log.shared)
		tw_log_offer(&engine->log,
			     capacity - min(capacity, tw_engine_entries_needed(engine)));
}

/* Nothing is offered until the end, so writers cannot keep this going. */
unsigned int tw_drain_entries(struct tw_engine *engine)
{
	s64 soonest = max_t(s64, tw_engine_time_of(engine, engine->wheel.cursor) + 1, 0);
	struct tw_log *log = &engine->log;
	unsigned int drained = 0;

	soonest = min(soonest, TWHEEL_TIME_MAX);
	do {
		drained += tw_drain_batch(engine, soonest);
	} while (tw_log_has_entry(log));

	if (drained == log->window)
		log->window = min(4 * log->window, (u32)TWHEEL_LOG_SLOTS);
	tw_drain_offer(engine);
	return drained;
}
