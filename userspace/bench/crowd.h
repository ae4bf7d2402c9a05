/* SPDX-License-Identifier: MIT */
/* A crowd: many timers that are due together, as a load on their wheel. */
#ifndef BENCH_CROWD_H
#define BENCH_CROWD_H

#include "bench.h"

#define CROWD	1000000

/**
 * struct crowd - key 0 is never part of one, and is left for a timer to watch
 * @wheel: Where it is.
 * @size: How many timers.
 * @stride: The keys are 1 to @size, times this.
 * @deadline: Of them all.
 */
struct crowd {
	struct twheel *wheel;
	size_t size;
	uint64_t stride;
	int64_t deadline;
};

/* In batches. */
void crowd_add(const struct crowd *crowd);
/* These make one call for each timer, and so use cells where there are any. */
void crowd_add_singly(const struct crowd *crowd);
void crowd_move(const struct crowd *crowd, int64_t deadline);
void crowd_cancel(const struct crowd *crowd);
/* Wait for all its events. */
void crowd_take(const struct crowd *crowd);

#endif /* BENCH_CROWD_H */
