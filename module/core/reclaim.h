/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Giving back the memory that the timers no longer need. */
#ifndef TW_RECLAIM_H
#define TW_RECLAIM_H

#include "engine.h"

/* A wheel that holds more than this is tidied: it reclaims now and then, even if idle. */
#define TW_IDLE_PAGES		((1u << 20) / TW_PAGE_SIZE)
#define TW_IDLE_PERIOD_SECONDS	10

bool tw_reclaim_on_growth(struct tw_engine *engine);
bool tw_reclaim_on_shortage(struct tw_engine *engine);
void tw_reclaim_when_idle(struct tw_engine *engine);
bool tw_reclaim_step(struct tw_engine *engine);
bool tw_reclaim_cancelled(struct tw_engine *engine, u32 *number);

/* Should the backend call tw_driver_begin_tidying() once the idle period has passed? */
static inline bool tw_reclaim_wanted(const struct tw_engine *engine)
{
	return engine->pages.count - engine->pages.directories > TW_IDLE_PAGES ||
	       engine->short_of_memory;
}

/* Have most of the timers that the memory was for ended, as far as the engine knows? */
static inline bool tw_reclaim_emptied(const struct tw_engine *engine)
{
	return engine->timers < engine->reclaim.peak_timers / 2;
}

#endif /* TW_RECLAIM_H */
