/* SPDX-License-Identifier: MIT */
/* A wheel inside the process: the module's engine, behind a mutex and a timerfd. */
#ifndef TW_STATE_H
#define TW_STATE_H

#include <pthread.h>

#include "clock.h"
#include "core/engine.h"

/* For the timerfd: a time that has always come. Zero would disarm it. */
#define TW_AT_ONCE	1
/* In place of the time that the timerfd is set for: set it again, whatever the time. */
#define TW_STALE	0

/* Address space that has the layout of one of the device's areas. @base may be NULL. */
struct tw_area {
	char *base;
	size_t size;
};

/* They are indexed by their offset in the device's mapping. */
#define tw_area_index(offset)	((offset) / TWHEEL_MAP_POOL)

/**
 * struct tw_embedded - see above
 * @lock: Guards all but @shut_down and @fd.
 * @engine: The timers. Its settings are constant.
 * @watched: Someone may be polling @fd. Until then it is not worth setting.
 * @run_at: @fd is readable from this time on, for the engine's sake.
 * @tidy_at: And from this one, for memory to be given back. Also read without the lock.
 * @armed: What @fd is set to: the earlier of those two, or TW_STALE.
 * @has_work: The engine had cascades to do, when last unlocked. Also read without the lock.
 * @memory_before_tidy: What the engine held when giving memory back began; else zero.
 * @shut_down: @fd stays readable for good. Set without the lock, by a signal handler.
 * @closing: The wheel is being destroyed.
 * @pool_reserved: The areas of large keys have been reserved, or could not be.
 * @fd: The timerfd.
 * @areas: The pages that the library's side of the cell protocol looks at.
 */
struct tw_embedded {
	pthread_mutex_t lock;
	struct tw_engine engine;
	bool watched;
	s64 run_at;
	atomic64_t tidy_at;
	s64 armed;
	bool has_work;
	size_t memory_before_tidy;
	bool shut_down;
	bool closing;
	bool pool_reserved;
	int fd;
	struct tw_area areas[tw_area_index(TWHEEL_MAP_BUCKETS) + 1];
};

#define tw_embedded_of(ptr)	container_of(ptr, struct tw_embedded, engine)

/* The timerfd's clock. It is the wheel's too, unless that is manual. */
static inline s64 tw_embedded_clock(const struct tw_embedded *embedded)
{
	return tw_clock_read(tw_clock_id(embedded->engine.settings.clock));
}

#endif /* TW_STATE_H */
