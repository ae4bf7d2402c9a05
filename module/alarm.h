/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An hrtimer whose function runs ahead of processes, and may take a spinlock_t. It is
 * not an alarmtimer, and does not wake the machine.
 *
 * That is a soft hrtimer, except on PREEMPT_RT. There soft hrtimers run in a thread that
 * any real-time task can delay, so a hard one wakes a thread of our own, which has the
 * priority of an interrupt thread.
 */
#ifndef TW_ALARM_H
#define TW_ALARM_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>

#define TW_ALARM_MODE \
	(IS_ENABLED(CONFIG_PREEMPT_RT) ? HRTIMER_MODE_ABS_HARD : HRTIMER_MODE_ABS_SOFT)

struct tw_alarm {
	struct hrtimer timer;
	struct kthread_work work;
	void (*function)(struct tw_alarm *alarm);
};

int tw_alarm_init(void);
void tw_alarm_exit(void);
void tw_alarm_setup(struct tw_alarm *alarm, clockid_t clock,
		    void (*function)(struct tw_alarm *alarm));
void tw_alarm_cancel(struct tw_alarm *alarm);

static inline void tw_alarm_start(struct tw_alarm *alarm, s64 time)
{
	hrtimer_start(&alarm->timer, ns_to_ktime(time), TW_ALARM_MODE);
}

/* False from the moment that it fires, although its function may not have run yet. */
static inline bool tw_alarm_is_set(struct tw_alarm *alarm)
{
	return hrtimer_is_queued(&alarm->timer);
}

#endif /* TW_ALARM_H */
