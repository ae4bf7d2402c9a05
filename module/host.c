// SPDX-License-Identifier: GPL-2.0
/* What the core's driver needs from the kernel. core/host.h describes each function. */

#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "account.h"
#include "core/host.h"
#include "core/reclaim.h"
#include "mmap.h"

#define tw_device_of(ptr)	container_of(ptr, struct tw_device, engine)

void tw_host_lock(struct tw_engine *engine)
{
	struct tw_device *dev = tw_device_of(engine);

	spin_lock_bh(&dev->lock);
	if (trace_twheel_longest_hold_enabled())
		dev->locked_at = ktime_get_ns();
	/* The core takes this lock across functions, in ways that sparse cannot follow. */
	__release(&dev->lock);
}

/*
 * The alarm is set for the next thing to do. It moves earlier at any time, but later only
 * while the log is closed, since writers rely on it. Work that is already due goes to
 * the backlog: an hrtimer that is set in the past fires again without leaving the softirq.
 */
static void tw_schedule(struct tw_device *dev)
	__must_hold(&dev->lock)
{
	struct tw_engine *engine = &dev->engine;
	s64 next = tw_engine_next_work(engine);

	if (dev->dying)
		return;
	if (tw_engine_has_work(engine)) {
		tw_share_queue(dev->share, &dev->job);
		/* Timers that come due meanwhile must not wait for a turn. */
		next = tw_engine_next_urgent(engine);
	}
	if (tw_engine_is_manual(engine)) {
		tw_engine_open_log(engine, 0);
		return;
	}

	/* The alarm has fired and no writer relies on it, so forget its time. */
	if (engine->log.horizon == TW_LOG_CLOSED && !tw_alarm_is_set(&dev->alarm))
		dev->armed = TWHEEL_NEVER;
	if (next > engine->now && next < dev->armed) {
		dev->armed = next;
		tw_alarm_start(&dev->alarm, next);
	}
	tw_engine_open_log(engine, dev->armed);
}

static void tw_trace_hold(struct tw_device *dev)
	__must_hold(&dev->lock)
{
	u64 held = ktime_get_ns() - dev->locked_at;

	/* Zero if tracing began during this hold. */
	if (dev->locked_at && held > dev->longest_hold) {
		dev->longest_hold = held;
		trace_twheel_longest_hold(dev->id, held);
	}
	dev->locked_at = 0;
}

void tw_host_unlock(struct tw_engine *engine)
{
	struct tw_device *dev = tw_device_of(engine);

	__acquire(&dev->lock);
	lockdep_assert_held(&dev->lock);
	if (engine->log.horizon == TW_LOG_CLOSED || tw_engine_next_work(engine) < dev->armed)
		tw_schedule(dev);
	if (unlikely(dev->announced != engine->expiries)) {
		dev->announced = engine->expiries;
		if (engine->ready_count)
			tw_device_announce(dev);
	}
	if (trace_twheel_longest_hold_enabled())
		tw_trace_hold(dev);
	spin_unlock_bh(&dev->lock);
}

s64 tw_host_clock(const struct tw_engine *engine)
{
	if (engine->settings.clock == TWHEEL_CLOCK_MONOTONIC)
		return ktime_get_ns();
	if (engine->settings.clock == TWHEEL_CLOCK_BOOTTIME)
		return ktime_get_boottime_ns();
	return min_t(u64, ktime_get_real_ns(), TWHEEL_TIME_MAX);
}

/* The reader is a struct iov_iter. */
unsigned int tw_host_deliver(void *reader, const struct twheel_event *events, unsigned int count)
{
	size_t copied;

	pagefault_disable();
	copied = copy_to_iter(events, count * TW_EVENT_SIZE, reader);
	pagefault_enable();
	if (copied % TW_EVENT_SIZE)
		iov_iter_revert(reader, copied % TW_EVENT_SIZE);
	return copied / TW_EVENT_SIZE;
}

/* A real write, because memory tags and protection keys can refuse a present page. */
bool tw_host_fault_in(void *reader)
{
	size_t zeroed = iov_iter_zero(TW_EVENT_SIZE, reader);

	iov_iter_revert(reader, zeroed);
	return zeroed == TW_EVENT_SIZE;
}

bool tw_host_yield(void)
{
	cond_resched();
	return !fatal_signal_pending(current);
}

void *tw_host_alloc_page(struct tw_engine *engine, s64 offset)
{
	return tw_account_alloc_page();
}

void tw_host_map_page(struct tw_engine *engine, s64 offset)
{
	tw_mmap_invalidate(tw_device_of(engine), offset);
}

void tw_host_free_page(struct tw_engine *engine, struct tw_page page)
{
	struct tw_device *dev = tw_device_of(engine);

	/* A mapping holds a file, so a wheel that is dying has none. */
	if (page.offset != TW_PRIVATE && !dev->dying)
		tw_mmap_invalidate(dev, page.offset);
	tw_account_free_page(page.memory);
}

/*
 * Not deferrable work: a processor that stays idle would never run it, and the memory
 * would stay charged. Whole seconds let it share a wake-up with other such timers.
 */
void tw_host_tidy_later(struct tw_engine *engine)
{
	struct tw_device *dev = tw_device_of(engine);

	if (!delayed_work_pending(&dev->tidy))
		queue_delayed_work(tw_workqueue, &dev->tidy,
				   round_jiffies_relative(TW_IDLE_PERIOD_SECONDS * HZ));
}
