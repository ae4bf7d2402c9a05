/* SPDX-License-Identifier: MIT */
/* The system's clocks, in nanoseconds. */
#ifndef TW_CLOCK_H
#define TW_CLOCK_H

#include <poll.h>
#include <time.h>
#include <twheel.h>

#include "core/nanos.h"
#include "core/settings.h"

static inline s64 tw_clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * TWHEEL_SEC + now.tv_nsec;
}

static inline struct timespec tw_timespec(s64 ns)
{
	return (struct timespec){ .tv_sec = ns / TWHEEL_SEC, .tv_nsec = ns % TWHEEL_SEC };
}

/* The end of a timeout, for tw_poll_until(). */
static inline s64 tw_timeout_end(s64 timeout)
{
	if (timeout == TWHEEL_FOREVER)
		return TWHEEL_NEVER;
	return timeout <= 0 ? 0 : tw_deadline(tw_clock_read(CLOCK_MONOTONIC), timeout);
}

/* Returns 1 when @fd is readable, 0 once @end has come, or a negative errno. */
static inline int tw_poll_until(int fd, s64 end)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	s64 left = end ? end - tw_clock_read(CLOCK_MONOTONIC) : 0;
	struct timespec timeout = tw_timespec(left);
	int result;

	if (left <= 0)
		return 0;
	result = ppoll(&readable, 1, end == TWHEEL_NEVER ? NULL : &timeout, NULL);
	return result < 0 ? -errno : result;
}

#endif /* TW_CLOCK_H */
