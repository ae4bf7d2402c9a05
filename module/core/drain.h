/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Filing the timers that writers have started, or moved earlier, through the log. */
#ifndef TW_DRAIN_H
#define TW_DRAIN_H

#include "engine.h"

unsigned int tw_drain_entries(struct tw_engine *engine);

/*
 * Offer writers as much of the log as there is memory for. When that is short, the room
 * that a cancel makes is left for whichever add comes next.
 */
static inline void tw_drain_offer(struct tw_engine *engine)
{
	u32 capacity = engine->wheel.pool.capacity;
	struct tw_log *log = &engine->log;

	if (!log->shared || engine->short_of_memory)
		return;
	if (log->offered < log->window)
		tw_log_offer(log, capacity - min(capacity, tw_engine_entries_needed(engine)));
	tw_log_mend_tail(log);
}

/* Returns how many entries there were. */
static inline unsigned int tw_drain(struct tw_engine *engine)
{
	return tw_log_has_entry(&engine->log) ? tw_drain_entries(engine) : 0;
}

/* Drain the log and move the engine on to @now, in the order that loses no timer. */
static inline unsigned int tw_drain_until(struct tw_engine *engine, s64 now)
{
	unsigned int drained;

	if (now >= engine->log.horizon)
		tw_log_close(&engine->log);
	drained = tw_drain(engine);
	tw_engine_set_time(engine, now);
	return drained;
}

#endif /* TW_DRAIN_H */
