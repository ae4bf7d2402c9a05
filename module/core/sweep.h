/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sweeping a queue: dropping its stale and cancelled entries, filing its postponed ones
 * again, and so learning its true earliest tick. One queue is swept at a time, a chunk
 * at a time, and the engine can be used in between.
 */
#ifndef TW_SWEEP_H
#define TW_SWEEP_H

#include "engine.h"

void tw_sweep_begin(struct tw_engine *engine, const struct tw_queue *queue);
int tw_sweep_continue(struct tw_engine *engine, int budget);

static inline bool tw_sweep_in_progress(const struct tw_engine *engine)
{
	return engine->wheel.pool.sweeping;
}

#endif /* TW_SWEEP_H */
