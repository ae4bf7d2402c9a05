/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. A wheel is named by its id; times are the host's, on the wheel's clock. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM twheel

#if !defined(TW_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TW_TRACE_H

#include <linux/tracepoint.h>

/* An add by ioctl, or through the log. */
TRACE_EVENT(twheel_add,
	TP_PROTO(u64 wheel, u64 key, s64 deadline, s64 period),
	TP_ARGS(wheel, key, deadline, period),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, key)
		__field(s64, deadline)
		__field(s64, period)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->key = key;
		__entry->deadline = deadline;
		__entry->period = period;
	),
	TP_printk("wheel=%llu key=%llu deadline=%lld period=%lld",
		  __entry->wheel, __entry->key, __entry->deadline, __entry->period)
);

/* A cancel by ioctl. */
TRACE_EVENT(twheel_cancel,
	TP_PROTO(u64 wheel, u64 key),
	TP_ARGS(wheel, key),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, key)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->key = key;
	),
	TP_printk("wheel=%llu key=%llu",
		  __entry->wheel, __entry->key)
);

/* The wheel found a timer postponed through its cell, or cancelled (deadline -1). */
TRACE_EVENT(twheel_visit,
	TP_PROTO(u64 wheel, u64 key, s64 deadline),
	TP_ARGS(wheel, key, deadline),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, key)
		__field(s64, deadline)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->key = key;
		__entry->deadline = deadline;
	),
	TP_printk("wheel=%llu key=%llu deadline=%lld",
		  __entry->wheel, __entry->key, __entry->deadline)
);

/* Timers moved one level down, from the slot that starts at the given time. */
TRACE_EVENT(twheel_cascade,
	TP_PROTO(u64 wheel, u32 level, s64 start, u32 timers),
	TP_ARGS(wheel, level, start, timers),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u32, level)
		__field(s64, start)
		__field(u32, timers)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->level = level;
		__entry->start = start;
		__entry->timers = timers;
	),
	TP_printk("wheel=%llu level=%u start=%lld timers=%u",
		  __entry->wheel, __entry->level, __entry->start, __entry->timers)
);

/* A timer became readable. */
TRACE_EVENT(twheel_expire,
	TP_PROTO(u64 wheel, u64 key, s64 deadline, s64 now),
	TP_ARGS(wheel, key, deadline, now),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, key)
		__field(s64, deadline)
		__field(s64, now)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->key = key;
		__entry->deadline = deadline;
		__entry->now = now;
	),
	TP_printk("wheel=%llu key=%llu deadline=%lld now=%lld",
		  __entry->wheel, __entry->key, __entry->deadline, __entry->now)
);

/* A wheel's lock was held for longer than ever before. */
TRACE_EVENT(twheel_longest_hold,
	TP_PROTO(u64 wheel, u64 ns),
	TP_ARGS(wheel, ns),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, ns)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->ns = ns;
	),
	TP_printk("wheel=%llu ns=%llu",
		  __entry->wheel, __entry->ns)
);

#endif /* TW_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
