/* SPDX-License-Identifier: MIT */
/* Simulated time, in which a workload's minutes pass as fast as its work can be done. */
#ifndef BENCH_SIMULATION_H
#define BENCH_SIMULATION_H

#include <stdint.h>
#include <time.h>

/**
 * struct simulation - the clock that facilities see, once simulate_time() has been called
 * @on: Whether it has been. twheel then uses its manual clock.
 * @manual: The facility has a clock of its own to advance, and sees the real ones.
 * @tick_ns: The tick of that clock, or 0 for the default.
 * @now: What the monotonic clocks read.
 * @wake_at: When a blocking epoll_wait() ends. Its timeout is too coarse to say.
 */
struct simulation {
	bool on;
	bool manual;
	int64_t tick_ns;
	int64_t now;
	int64_t wake_at;
};

extern struct simulation simulation;

/* For the rest of the process's life. Call it before a facility is opened. */
void simulate_time(int64_t tick_ns);

/* The C library's clock_gettime(), which is never simulated. */
extern int (*real_clock_gettime)(clockid_t clock, struct timespec *time);

#endif /* BENCH_SIMULATION_H */
