/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Arithmetic on times that callers choose, and so may be anything. */
#ifndef TW_NANOS_H
#define TW_NANOS_H

#include "env.h"

static inline s64 tw_add_saturating(s64 a, s64 b)
{
	s64 sum;

	if (unlikely(check_add_overflow(a, b, &sum)))
		return a < 0 ? S64_MIN : S64_MAX;
	return sum;
}

/* The deadline @delay after @from. All that are out of reach become one value. */
static inline s64 tw_deadline(s64 from, s64 delay)
{
	s64 deadline = tw_add_saturating(from, delay);

	return unlikely(deadline > TWHEEL_TIME_MAX) ? TWHEEL_NEVER : deadline;
}

/* @offset is the caller's time less the host's. */
static inline s64 tw_time_to_host(s64 time, s64 offset)
{
	return tw_deadline(time, -offset);
}

static inline s64 tw_time_to_caller(s64 time, s64 offset)
{
	return time == TWHEEL_NEVER ? time : tw_add_saturating(time, offset);
}

/* How long before @now, which is not negative, @time was. Zero if it was not. */
static inline s64 tw_time_since(s64 time, s64 now)
{
	return time < now ? min_t(u64, (u64)now - time, S64_MAX) : 0;
}

/* The first tick at or after @time, which is in [0, TWHEEL_TIME_MAX]. */
static inline u64 tw_tick_of(s64 time, s64 tick_ns)
{
	return div64_u64(time + tick_ns - 1, tick_ns);
}

/* How many deadlines of a periodic timer, due for @deadline, have come by @last_tick. */
static inline u64 tw_periods_due(s64 deadline, s64 period, s64 last_tick)
{
	if (deadline >= last_tick)
		return 1;
	return 1 + div64_u64((u64)last_tick - deadline, period);
}

/* The deadline that follows those @count. Only the last step can overflow. */
static inline s64 tw_period_after(s64 deadline, s64 period, u64 count)
{
	return tw_deadline(deadline + (count - 1) * period, period);
}

#endif /* TW_NANOS_H */
