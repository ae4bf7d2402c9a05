// SPDX-License-Identifier: GPL-2.0
/*
 * Running the engine as time passes.
 *
 * The hrtimer is set for the next thing to do, and moved only when that becomes
 * earlier. The kernel runs all due hrtimers back to back, so work that is already
 * due never goes to the hrtimer: it goes to a worker, one budget at a time.
 */

#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "device.h"

/* With a worker on the cascades, the hrtimer need only get the due timers out. */
#define TW_BACKLOG_BUDGET	(TW_RUN_BUDGET / 8)

/* The worker rests for a moment after this many runs, unless timers are late. */
#define TW_RUNS_PER_REST	16

static struct workqueue_struct *tw_workqueue;

void tw_tick_schedule(struct tw_device *dev)
	__must_hold(&dev->lock)
{
	const struct tw_engine *engine = &dev->engine;
	s64 next = tw_engine_next_work(engine);

	lockdep_assert_held(&dev->lock);
	if (dev->dying)
		return;

	if (next <= engine->now) {
		if (!dev->backlog)
			queue_work(tw_workqueue, &dev->worker);
		dev->backlog = true;
		/* Timers that come due meanwhile must not wait for the scheduler. */
		next = tw_engine_next_urgent(engine);
	}
	if (next > engine->now && next < dev->armed &&
	    engine->settings.clock != TWHEEL_CLOCK_MANUAL) {
		dev->armed = next;
		hrtimer_start(&dev->timer, ns_to_ktime(next), HRTIMER_MODE_ABS_SOFT);
	}
}

static enum hrtimer_restart tw_tick_timer(struct hrtimer *timer)
{
	struct tw_device *dev = container_of(timer, struct tw_device, timer);

	tw_device_lock(dev);
	dev->armed = TWHEEL_NEVER;
	dev->timer_runs++;
	tw_device_read_clock(dev);
	tw_engine_run(&dev->engine, dev->backlog ? TW_BACKLOG_BUDGET : TW_RUN_BUDGET);
	/* The run took time, and the next tick may have come. */
	tw_device_read_clock(dev);
	tw_device_unlock(dev);

	/* Others start the timer too, under the lock, so it cannot be forwarded. */
	return HRTIMER_NORESTART;
}

static void tw_tick_worker(struct work_struct *work)
{
	struct tw_device *dev = container_of(work, struct tw_device, worker);
	bool rest;

	tw_device_lock(dev);
	dev->backlog = false;
	tw_device_read_clock(dev);
	tw_engine_run(&dev->engine, TW_RUN_BUDGET);
	rest = !(++dev->worker_runs % TW_RUNS_PER_REST) && !tw_engine_behind(&dev->engine);
	tw_device_unlock(dev);

	/* Else a reader woken on this CPU would wait out our time slice, of several ticks. */
	if (rest)
		usleep_range(20, 50);
}

/* The caller does the work. If it is killed first, unlocking has queued the worker. */
int tw_tick_advance(struct tw_device *dev, s64 delta)
{
	struct tw_engine *engine = &dev->engine;
	bool more;
	int err;

	tw_device_lock(dev);
	err = tw_engine_advance(engine, delta);
	if (err) {
		tw_device_unlock(dev);
		return err;
	}
	tw_mmap_show_clock(dev);

	for (;;) {
		tw_engine_run(engine, TW_RUN_BUDGET);
		more = tw_engine_next_work(engine) <= engine->now;
		tw_device_unlock(dev);
		if (!more || fatal_signal_pending(current))
			return 0;
		cond_resched();
		tw_device_lock(dev);
	}
}

void tw_tick_setup(struct tw_device *dev)
{
	bool boottime = dev->engine.settings.clock == TWHEEL_CLOCK_BOOTTIME;

	dev->armed = TWHEEL_NEVER;
	hrtimer_setup(&dev->timer, tw_tick_timer, boottime ? CLOCK_BOOTTIME : CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&dev->worker, tw_tick_worker);
}

/* The timer and the worker start each other, so neither can be cancelled first. */
void tw_tick_stop(struct tw_device *dev)
{
	tw_device_lock(dev);
	dev->dying = true;
	tw_device_unlock(dev);

	hrtimer_cancel(&dev->timer);
	cancel_work_sync(&dev->worker);
}

int __init tw_tick_init(void)
{
	tw_workqueue = alloc_workqueue("twheel", WQ_UNBOUND, 0);
	return tw_workqueue ? 0 : -ENOMEM;
}

void tw_tick_exit(void)
{
	destroy_workqueue(tw_workqueue);
}
