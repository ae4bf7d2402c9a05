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

/*
 * Take a batch of entries from the log, stamp their cells and fetch their timers. Their
 * slots are copied to @slots, since writers can change them. Returns how many there are.
 */
static size_t tw_drain_stamp(struct tw_engine *engine, u32 *slots)
{
	struct tw_log *log = &engine->log;
	u64 position = log->head, end = position + min(log->offered, TW_FETCH_MAX);
	struct twheel_log *shared = log->shared;
	u64 stamp = engine->store.stamp;
	size_t count = 0;

	for (; position < end; position++) {
		u64 slot = atomic64_read(tw_log_slot(shared, position));
		const struct tw_block *block;
		struct tw_ref ref;

		if (unlikely(slot == tw_log_offer_of(position)))
			break;
		block = tw_store_block(&engine->store, tw_log_cell(slot));
		if (unlikely(!block))
			continue;
		ref = tw_ref_in(block, tw_log_cell(slot));
		prefetch(ref.timer);
		/* New for each entry: a writer may have read the last one and logged again. */
		tw_cell_stamp(ref.cell, ++stamp);
		engine->fetched.timers[count] = ref.timer;
		engine->fetched.cells[count] = ref.cell;
		slots[count++] = slot;
	}
	engine->store.stamp = stamp;
	log->offered -= position - log->head;
	log->head = position;
	return count;
}

/*
 * File timer @i of the batch. A cancelled cell is filed like an armed one, since it can be
 * armed again for its deadline with no new entry in the log.
 */
static void tw_drain_cell(struct tw_engine *engine, size_t i, u32 slot, s64 soonest)
{
	struct tw_ref ref = tw_fetched_ref(engine, i, tw_log_cell(slot));
	u64 word = tw_cell_read(ref.cell);
	s64 deadline = tw_word_deadline(word);

	if (ref.timer->tag == TW_VACANT) {
		if (word == TWHEEL_CELL_VACANT ||
		    !tw_store_open_when_vacant(&engine->store, ref.id))
			return;
		engine->timers++;
	} else if ((deadline >= ref.timer->deadline && !(slot & TWHEEL_LOG_IN_ORDER)) ||
		   !(ref.timer->tag & TW_OPEN)) {
		return;
	}

	if (trace_twheel_add_enabled())
		trace_twheel_add(engine->id, tw_key_of(ref), deadline, 0);
	/* Only a writer that ignores the horizon can name a tick that has expired. */
	tw_timer_enqueue(engine, ref, max(deadline, soonest), TW_OPEN);
}

/* Nothing is offered until the end, so writers cannot keep this going. */
unsigned int tw_drain_entries(struct tw_engine *engine)
{
	s64 soonest = max_t(s64, tw_engine_time_of(engine, engine->wheel.cursor) + 1, 0);
	struct tw_log *log = &engine->log;
	unsigned int drained = log->offered;
	u32 slots[TW_FETCH_MAX];
	u64 head;

	soonest = min(soonest, TWHEEL_TIME_MAX);
	do {
		size_t count;

		head = log->head;
		count = tw_drain_stamp(engine, slots);
		smp_mb(); /* see the top of the file */
		for (size_t i = 0; i < count; i++)
			tw_drain_cell(engine, i, slots[i], soonest);
	} while (log->head - head == TW_FETCH_MAX && tw_log_has_entry(log));
	drained -= log->offered;

	if (drained == log->window)
		log->window = min(4 * log->window, (u32)TWHEEL_LOG_SLOTS);
	tw_drain_offer(engine);
	return drained;
}
