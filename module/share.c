// SPDX-License-Identifier: GPL-2.0

#include <linux/delay.h>
#include <linux/sched.h>

#include "share.h"

/* A user's alarms get one part in this many of a processor. */
#define TW_SHARE_PARTS		4
/* How far ahead of its share a user's wheels may run. */
#define TW_CREDIT_NS		(1000 * NSEC_PER_USEC)
/* The backlog's alarm begins no run after this long, so that a woken reader gets to run. */
#define TW_SLICE_NS		(30 * NSEC_PER_USEC)
#define TW_PAUSE_NS		((TW_SHARE_PARTS - 1) * TW_SLICE_NS)
/* What takes longer than this was preempted, or its virtual processor was. */
#define TW_LONGEST_RUN_NS	(2 * NSEC_PER_MSEC)
/* The worker rests for a moment after this many runs, unless timers are late. */
#define TW_RUNS_PER_REST	16

struct workqueue_struct *tw_workqueue;

static void tw_share_charge(struct tw_share *share, u64 start, u64 end)
	__must_hold(&share->lock)
{
	u64 cost = min_t(u64, end - start, TW_LONGEST_RUN_NS) * TW_SHARE_PARTS;

	WRITE_ONCE(share->paid_until, max(share->paid_until, start) + cost);
}

static void tw_share_set_alarm(struct tw_share *share, u64 now)
	__must_hold(&share->lock)
{
	share->serving = true;
	tw_alarm_start(&share->alarm, max(share->paid_until, now + TW_PAUSE_NS));
}

void tw_share_queue(struct tw_share *share, struct tw_job *job)
{
	spin_lock_bh(&share->lock);
	if (list_empty(&share->backlog))
		queue_work(tw_workqueue, &share->worker);
	if (list_empty(&job->link))
		list_add_tail(&job->link, &share->backlog);
	if (!share->serving)
		tw_share_set_alarm(share, ktime_get_ns());
	spin_unlock_bh(&share->lock);
}

void tw_share_dequeue(struct tw_share *share, struct tw_job *job)
{
	spin_lock_bh(&share->lock);
	list_del_init(&job->link);
	spin_unlock_bh(&share->lock);
}

/* For a wheel's alarm: run its job, or queue it. Returns whether timers may be late. */
bool tw_share_run(struct tw_share *share, struct tw_job *job)
{
	u64 start = ktime_get_ns();
	bool late;

	if (READ_ONCE(share->paid_until) > start + TW_CREDIT_NS) {
		tw_share_queue(share, job);
		return true;
	}
	late = job->run(job);
	spin_lock_bh(&share->lock);
	tw_share_charge(share, start, ktime_get_ns());
	spin_unlock_bh(&share->lock);
	return late;
}

/* Give the first job its turn. Returns false if there is none. */
static bool tw_share_serve(struct tw_share *share, bool *late)
{
	struct tw_job *job;

	spin_lock_bh(&share->lock);
	job = list_first_entry_or_null(&share->backlog, struct tw_job, link);
	if (job) {
		list_move_tail(&job->link, &share->backlog);
		job->runners++;
	}
	spin_unlock_bh(&share->lock);
	if (!job)
		return false;

	*late = job->run(job);

	spin_lock_bh(&share->lock);
	if (!--job->runners && wq_has_sleeper(&share->job_done))
		wake_up_all(&share->job_done);
	spin_unlock_bh(&share->lock);
	return true;
}

static void tw_share_alarm(struct tw_alarm *alarm)
{
	struct tw_share *share = container_of(alarm, struct tw_share, alarm);
	u64 start = ktime_get_ns(), now = start;
	bool late;

	while (now - start < TW_SLICE_NS && tw_share_serve(share, &late))
		now = ktime_get_ns();

	spin_lock_bh(&share->lock);
	tw_share_charge(share, start, now);
	share->serving = false;
	if (!list_empty(&share->backlog))
		tw_share_set_alarm(share, now);
	spin_unlock_bh(&share->lock);
}

static void tw_share_work(struct work_struct *work)
{
	struct tw_share *share = container_of(work, struct tw_share, worker);
	bool late;

	for (int run = 0; run < TW_RUNS_PER_REST; run++) {
		if (!tw_share_serve(share, &late))
			return;
		cond_resched();
	}
	/* Else a reader woken on this CPU would wait out our time slice, of several ticks. */
	if (!late)
		usleep_range(20, 50);
	queue_work(tw_workqueue, work);
}

static bool tw_job_is_idle(struct tw_share *share, const struct tw_job *job)
{
	bool idle;

	spin_lock_bh(&share->lock);
	idle = !job->runners;
	spin_unlock_bh(&share->lock);
	return idle;
}

/* Wait until @job is not running. The caller has made sure that nothing queues it again. */
void tw_share_cancel(struct tw_share *share, struct tw_job *job)
{
	tw_share_dequeue(share, job);
	wait_event(share->job_done, tw_job_is_idle(share, job));
}

void tw_share_setup(struct tw_share *share)
{
	spin_lock_init(&share->lock);
	INIT_LIST_HEAD(&share->backlog);
	tw_alarm_setup(&share->alarm, CLOCK_MONOTONIC, tw_share_alarm);
	INIT_WORK(&share->worker, tw_share_work);
	init_waitqueue_head(&share->job_done);
}

/* Every job has been cancelled. */
void tw_share_destroy(struct tw_share *share)
{
	tw_alarm_cancel(&share->alarm);
	cancel_work_sync(&share->worker);
}

int __init tw_share_init(void)
{
	tw_workqueue = alloc_workqueue("twheel", WQ_UNBOUND, 0);
	return tw_workqueue ? 0 : -ENOMEM;
}

void tw_share_exit(void)
{
	destroy_workqueue(tw_workqueue);
}
