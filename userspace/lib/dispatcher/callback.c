// SPDX-License-Identifier: MIT
/* Making, starting and cancelling callback timers. */

#include "cell.h"
#include "dispatcher.h"

static struct twheel_timer *tw_timer_alloc(struct twheel_dispatcher *dispatcher)
{
	struct twheel_timer *timer;

	if (!list_empty(&dispatcher->spare)) {
		timer = tw_timer_of_link(dispatcher->spare.next);
		list_del_init(&timer->link);
		return timer;
	}

	if (dispatcher->timer_count == dispatcher->timer_room) {
		size_t room = 2 * dispatcher->timer_room + 64;
		void *timers = reallocarray(dispatcher->timers, room, sizeof(*dispatcher->timers));

		if (!timers)
			return NULL;
		dispatcher->timers = timers;
		dispatcher->timer_room = room;
	}
	timer = malloc(sizeof(*timer));
	if (!timer)
		return NULL;
	*timer = (struct twheel_timer){
		.wheel = dispatcher->wheel,
		.dispatcher = dispatcher,
		.key = dispatcher->timer_count,
	};
	INIT_LIST_HEAD(&timer->link);
	dispatcher->timers[dispatcher->timer_count++] = timer;
	return timer;
}

int twheel_timer_new(struct twheel_timer **timer, struct twheel_dispatcher *dispatcher,
		     twheel_callback *callback, void *arg)
{
	struct twheel_timer *new;

	*timer = NULL;
	if (dispatcher->wheel->orphaned)
		return -ECHILD;
	if (!callback)
		return -EINVAL;

	pthread_mutex_lock(&dispatcher->lock);
	new = tw_timer_alloc(dispatcher);
	if (new) {
		new->callback = callback;
		new->arg = arg;
		atomic64_set(&new->period, TW_UNSTARTED);
	}
	pthread_mutex_unlock(&dispatcher->lock);
	*timer = new;
	return new ? 0 : -ENOMEM;
}

/* Returns whether a call was due. With the lock held. */
static bool tw_timer_drop_call(struct twheel_timer *timer)
{
	bool was_due = !list_empty(&timer->link);

	list_del_init(&timer->link);
	return was_due;
}

static noinline int tw_timer_start_locked(struct twheel_timer *timer, s64 time, s64 period,
					  u16 flags)
{
	struct twheel_op op = {
		.opcode = TWHEEL_OP_ADD,
		.flags = flags,
		.key = timer->key,
		.time_ns = time,
	};
	s64 old_period;
	int result;

	if (timer->wheel->orphaned)
		return -ECHILD;
	if (period < 0)
		return -EINVAL;

	pthread_mutex_lock(&timer->dispatcher->lock);
	old_period = atomic64_read(&timer->period);
	atomic64_set(&timer->period, period ?: old_period);
	/* The key's last owner may have left its cell open, which would lose the order. */
	result = old_period == TW_UNSTARTED ? tw_call(timer->wheel, TWHEEL_IOC_ADD, &op) :
					      twheel_apply(timer->wheel, &op);
	if (result >= 0)
		result |= tw_timer_drop_call(timer);
	atomic64_set(&timer->period, result < 0 ? old_period : period);
	pthread_mutex_unlock(&timer->dispatcher->lock);
	return result;
}

/*
 * Fetching a one-shot timer's event closes its cell, so an open cell means that no
 * call is due, and the lock is not needed. The period is looked at again in case
 * another thread has just made the timer periodic.
 */
int twheel_timer_start(struct twheel_timer *timer, int64_t delay_ns, int64_t period_ns)
{
	if (!(period_ns | atomic64_read(&timer->period))) {
		int result = tw_cell_add(timer->wheel, timer->key, delay_ns, TWHEEL_CELL_OPEN);

		if (result != TW_ASK_ENGINE && !atomic64_read(&timer->period))
			return result;
	}
	return tw_timer_start_locked(timer, delay_ns, period_ns, 0);
}

int twheel_timer_start_at(struct twheel_timer *timer, int64_t deadline_ns, int64_t period_ns)
{
	return tw_timer_start_locked(timer, deadline_ns, period_ns, TWHEEL_ABSOLUTE);
}

/* Returns whether it was pending. With the lock held. */
int tw_timer_withdraw(struct twheel_timer *timer)
{
	int result = twheel_cancel(timer->wheel, timer->key);

	return result < 0 ? result : result | tw_timer_drop_call(timer);
}

/* The last to let go of a freed timer makes it spare. With the lock held. */
void tw_timer_let_go(struct twheel_timer *timer)
{
	if (!timer->freed || timer->cancellers || timer->dispatcher->running == timer)
		return;
	timer->freed = false;
	list_add(&timer->link, &timer->dispatcher->spare);
}

static void tw_await_callback(struct twheel_timer *timer)
{
	int state;

	/* A thread cancelled here would leave the dispatcher locked. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	timer->cancellers++;
	pthread_cond_wait(&timer->dispatcher->callback_ended, &timer->dispatcher->lock);
	timer->cancellers--;
	pthread_setcancelstate(state, NULL);
}

static int tw_timer_stop(struct twheel_timer *timer, bool free_it)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	int result;

	if (timer->wheel->orphaned)
		return -ECHILD;

	pthread_mutex_lock(&dispatcher->lock);
	result = tw_timer_withdraw(timer);
	/* If the callback starts its timer again, the dispatcher withdraws that for us. */
	while (dispatcher->running == timer && !tw_in_callback(dispatcher)) {
		tw_await_callback(timer);
		/* So may a later callback, before this thread has the lock back. */
		tw_timer_withdraw(timer);
	}
	timer->freed |= free_it;
	tw_timer_let_go(timer);
	pthread_mutex_unlock(&dispatcher->lock);
	return result;
}

int twheel_timer_cancel(struct twheel_timer *timer)
{
	return tw_timer_stop(timer, false);
}

int twheel_timer_try_cancel(struct twheel_timer *timer)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	int result;

	if (timer->wheel->orphaned)
		return -ECHILD;

	pthread_mutex_lock(&dispatcher->lock);
	result = tw_timer_withdraw(timer);
	if (dispatcher->running == timer && !tw_in_callback(dispatcher))
		result = -EBUSY;
	pthread_mutex_unlock(&dispatcher->lock);
	return result;
}

void twheel_timer_free(struct twheel_timer *timer)
{
	if (timer)
		tw_timer_stop(timer, true);
}
