// SPDX-License-Identifier: GPL-2.0

#include "core/driver.h"
#include "core/reclaim.h"
#include "core/settings.h"
#include "tick.h"

static bool tw_tick_run(struct tw_job *job)
{
	struct tw_device *dev = container_of(job, struct tw_device, job);
	struct tw_engine *engine = &dev->engine;
	bool late;

	tw_host_lock(engine);
	if (current_work())
		dev->worker_runs++;
	else
		dev->timer_runs++;
	tw_driver_run_locked(engine);
	/*
	 * This may undo the queueing by an alarm that has just fired. But the run has closed
	 * the log, so the unlock sees that the alarm is not set, and sets it.
	 */
	if (!tw_engine_has_work(engine))
		tw_share_dequeue(dev->share, job);
	late = tw_engine_behind(engine);
	tw_host_unlock(engine);
	return late;
}

static void tw_tick_alarm(struct tw_alarm *alarm)
{
	struct tw_device *dev = container_of(alarm, struct tw_device, alarm);

	/*
	 * If timers are late, or the user's share is spent, a blocked reader can do the work
	 * at its own priority. No poller asks for EPOLLMSG, so this wakes only such a reader.
	 */
	if (tw_share_run(dev->share, &dev->job) && wq_has_sleeper(&dev->readers))
		wake_up_interruptible_poll(&dev->readers, EPOLLMSG);
}

static void tw_tick_rewake(struct work_struct *work)
{
	struct tw_device *dev = container_of(work, struct tw_device, rewake.work);

	spin_lock_bh(&dev->lock);
	if (dev->engine.ready_count)
		tw_device_announce(dev);
	spin_unlock_bh(&dev->lock);
}

static void tw_tick_tidy(struct tw_device *dev)
{
	tw_driver_begin_tidying(&dev->engine);
	tw_driver_reclaim(&dev->engine, UINT_MAX);
	tw_driver_end_tidying(&dev->engine);
}

static void tw_tick_tidy_work(struct work_struct *work)
{
	tw_tick_tidy(container_of(work, struct tw_device, tidy.work));
}

/* So that whoever filled a shared wheel has their memory back when its consumer exits. */
void tw_tick_tidy_if_emptied(struct tw_device *dev)
{
	bool emptied;

	spin_lock_bh(&dev->lock);
	emptied = tw_reclaim_wanted(&dev->engine) && tw_reclaim_emptied(&dev->engine);
	spin_unlock_bh(&dev->lock);
	if (emptied)
		tw_tick_tidy(dev);
}

void tw_tick_setup(struct tw_device *dev)
{
	dev->armed = TWHEEL_NEVER;
	tw_alarm_setup(&dev->alarm, tw_clock_id(dev->engine.settings.clock), tw_tick_alarm);
	INIT_LIST_HEAD(&dev->job.link);
	dev->job.run = tw_tick_run;
	INIT_DELAYED_WORK(&dev->rewake, tw_tick_rewake);
	INIT_DELAYED_WORK(&dev->tidy, tw_tick_tidy_work);
}

void tw_tick_stop(struct tw_device *dev)
{
	cancel_delayed_work_sync(&dev->tidy);
	cancel_delayed_work_sync(&dev->rewake);

	/* A run starts the alarm and the alarm queues a run, so neither can go first. */
	spin_lock_bh(&dev->lock);
	dev->dying = true;
	spin_unlock_bh(&dev->lock);
	tw_alarm_cancel(&dev->alarm);
	tw_share_cancel(dev->share, &dev->job);
}
