/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One user's share of the time spent in alarms, and the backlog of that user's wheels.
 *
 * A wheel's alarm does one run, if its user has share left. A wheel that could not run,
 * or has more to do, joins the backlog. Two things serve that, in turns of one run: a
 * worker, as fast as the scheduler lets it, and one alarm for the whole user, which
 * keeps within the share. So progress does not depend on the worker, and a user's many
 * wheels can take no more of a processor from others than one can.
 */
#ifndef TW_SHARE_H
#define TW_SHARE_H

#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "alarm.h"

/**
 * struct tw_job - a wheel, as its share sees it
 * @link: In the backlog, or empty. It stays there while it runs, so that a worker that
 *	is preempted holds nothing up.
 * @runners: How many calls of @run the backlog's worker and alarm have in progress.
 * @run: Does one bounded run. Returns whether timers are still late.
 */
struct tw_job {
	struct list_head link;
	unsigned int runners;
	bool (*run)(struct tw_job *job);
};

/**
 * struct tw_share - see above
 * @lock: Guards the next three, and the jobs. Nests inside a wheel's lock.
 * @backlog: Jobs, in the order of their turns.
 * @paid_until: A token bucket. Each run from an alarm moves this monotonic time on by a
 *	multiple of its length. While it is too far ahead of the clock, alarms only queue.
 * @serving: @alarm is set, or its function has yet to see the backlog empty.
 * @alarm: Serves the backlog within the share.
 * @worker: Serves it in process context.
 * @job_done: Woken when a job's last runner finishes.
 */
struct tw_share {
	spinlock_t lock; /* see above */
	struct list_head backlog;
	u64 paid_until;
	bool serving;
	struct tw_alarm alarm;
	struct work_struct worker;
	wait_queue_head_t job_done;
};

extern struct workqueue_struct *tw_workqueue;

int tw_share_init(void);
void tw_share_exit(void);
void tw_share_setup(struct tw_share *share);
void tw_share_destroy(struct tw_share *share);
bool tw_share_run(struct tw_share *share, struct tw_job *job);
void tw_share_queue(struct tw_share *share, struct tw_job *job);
void tw_share_dequeue(struct tw_share *share, struct tw_job *job);
void tw_share_cancel(struct tw_share *share, struct tw_job *job);

#endif /* TW_SHARE_H */
