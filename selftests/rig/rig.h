/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core with a backend of the test's own. That reaches what no real clock can be made
 * to: a cursor that lags, slots that are half cascaded or half swept, and any allocation
 * failing.
 */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "cell.h"
#include "core/drain.h"
#include "core/driver.h"
#include "core/expire.h"
#include "core/reclaim.h"

#define RIG_SMALL_KEYS	(1 << 17)

/**
 * struct rig - there is one
 * @engine: The core.
 * @handle: For the caller's side of the cells.
 * @clock: What a clock that is not manual reads.
 * @pages_left: How many more allocations succeed.
 * @before_allocating: Optional: what another thread does while the lock is dropped for that.
 * @pages: How many pages have been allocated and not freed.
 */
extern struct rig {
	struct tw_engine engine;
	struct twheel handle;
	s64 clock;
	long pages_left;
	void (*before_allocating)(void);
	long pages;
} rig;

void rig_open(struct twheel_settings settings);
void rig_close(void);
int rig_ioctl(struct twheel_op op);
int rig_add_at(u64 key, s64 deadline);
int rig_cancel(u64 key);
void rig_set_time(s64 now);
int rig_take(struct twheel_event *events, int max);
void rig_reclaim_all(void);

/* check.c: NULL, or which of the engine's invariants is broken. */
const char *rig_check(void);

#endif /* TEST_RIG_H */
