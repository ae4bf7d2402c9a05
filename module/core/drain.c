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

/* A slot of the log, with its timer looked up. */
struct tw_logged {
	struct tw_timer *timer;
	struct twheel_cell *cell;
	u32 slot;
};

/* Take up to a batch of entries from the log, and stamp their cells. Returns the list's end. */
static struct tw_logged *tw_drain_stamp(struct tw_engine *engine, struct tw_logged *list)
{
	struct tw_log *log = &engine->log;
	u64 position = log->head, end = position + min(log->offered, TW_DRAIN_BATCH);
	struct twheel_log *shared = log->shared;
	u64 stamp = engine->store.stamp;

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
		*list++ = (struct tw_logged){ ref.timer, ref.cell, slot };
	}
	engine->store.stamp = stamp;
	log->offered -= position - log->head;
	log->head = position;
	return list;
}

/*
 * A cancelled cell is filed like an armed one, since it can be armed again for its
 * deadline with no new entry in the log.
 */
static void tw_drain_cell(struct tw_engine *engine, const struct tw_logged *logged, s64 soonest)
{
	struct tw_ref ref = { logged->timer, logged->cell, tw_log_cell(logged->slot) };
	u64 word = tw_cell_read(ref.cell);
	s64 deadline = tw_word_deadline(word);

	if (ref.timer->tag == TW_VACANT) {
		if (word == TWHEEL_CELL_VACANT ||
		    !tw_store_open_when_vacant(&engine->store, ref.id))
			return;
		engine->timers++;
	} else if ((deadline >= ref.timer->deadline && !(logged->slot & TWHEEL_LOG_IN_ORDER)) ||
		   !(ref.timer->tag & TW_OPEN)) {
		return;
	}

	if (trace_twheel_add_enabled())
		trace_twheel_add(engine->id, tw_key_of(ref), deadline, 0);
	/* Only a writer that ignores the horizon can name a tick that has expired. */
	tw_timer_enqueue(engine, ref, max(deadline, soonest), TW_OPEN);
}

/*
 * Offer writers as much of the log as there is memory for. When that is short, the room
 * that a cancel makes is left for whichever add comes next.
 */
void tw_drain_offer(struct tw_engine *engine)
{
	u32 capacity = engine->wheel.pool.capacity;

	if (engine->log.shared && !engine->short_of_memory)
		tw_log_offer(&engine->log,
			     capacity - min(capacity, tw_engine_entries_needed(engine)));
}

/* Nothing is offered until the end, so writers cannot keep this going. */
unsigned int tw_drain_entries(struct tw_engine *engine)
{
	s64 soonest = max_t(s64, tw_engine_time_of(engine, engine->wheel.cursor) + 1, 0);
	struct tw_log *log = &engine->log;
	struct tw_logged list[TW_DRAIN_BATCH];
	unsigned int drained = log->offered;
	u64 head;

	soonest = min(soonest, TWHEEL_TIME_MAX);
	do {
		const struct tw_logged *end;

		head = log->head;
		end = tw_drain_stamp(engine, list);
		smp_mb(); /* see the top of the file */
		for (const struct tw_logged *logged = list; logged < end; logged++)
			tw_drain_cell(engine, logged, soonest);
	} while (log->head - head == TW_DRAIN_BATCH && tw_log_has_entry(log));
	drained -= log->offered;

	if (drained == log->window)
		log->window = min(4 * log->window, (u32)TWHEEL_LOG_SLOTS);
	tw_drain_offer(engine);
	return drained;
}
