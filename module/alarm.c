// SPDX-License-Identifier: GPL-2.0

#include <linux/sched.h>

#include "alarm.h"
#include "compat.h"

static struct kthread_worker *tw_alarm_thread;

static void tw_alarm_work(struct kthread_work *work)
{
	struct tw_alarm *alarm = container_of(work, struct tw_alarm, work);

	alarm->function(alarm);
}

static enum hrtimer_restart tw_alarm_fire(struct hrtimer *timer)
{
	struct tw_alarm *alarm = container_of(timer, struct tw_alarm, timer);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kthread_queue_work(tw_alarm_thread, &alarm->work);
	else
		alarm->function(alarm);

	/* Others may start the timer meanwhile, so it cannot be forwarded. */
	return HRTIMER_NORESTART;
}

void tw_alarm_setup(struct tw_alarm *alarm, clockid_t clock,
		    void (*function)(struct tw_alarm *alarm))
{
	hrtimer_setup(&alarm->timer, tw_alarm_fire, clock, TW_ALARM_MODE);
	kthread_init_work(&alarm->work, tw_alarm_work);
	alarm->function = function;
}

/* Also waits for its function. The caller has made sure that nothing starts it again. */
void tw_alarm_cancel(struct tw_alarm *alarm)
{
	hrtimer_cancel(&alarm->timer);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kthread_cancel_work_sync(&alarm->work);
}

int __init tw_alarm_init(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return 0;
	tw_alarm_thread = kthread_create_worker(0, "twheel");
	if (IS_ERR(tw_alarm_thread))
		return PTR_ERR(tw_alarm_thread);
	sched_set_fifo(tw_alarm_thread->task);
	/* Since 6.14 a new worker is left asleep. */
	wake_up_process(tw_alarm_thread->task);
	return 0;
}

void tw_alarm_exit(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kthread_destroy_worker(tw_alarm_thread);
}
