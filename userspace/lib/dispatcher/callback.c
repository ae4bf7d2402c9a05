// SPDX-License-Identifier: MIT
/* Making, cancelling and freeing callback timers. */

#include "callback.h"

static struct twheel_timer *tw_callback_alloc(struct twheel_dispatcher *dispatcher)
{
	struct twheel_timer *timer;

	if (!list_empty(&dispatcher->spare)) {
		timer = tw_callback_of(dispatcher->spare.next);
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
	if (tw_in_forked_child(dispatcher))
		return -ECHILD;
	if (!callback)
		return -EINVAL;

	pthread_mutex_lock(&dispatcher->lock);
	new = tw_callback_alloc(dispatcher);
	if (new) {
		new->callback = callback;
		new->arg = arg;
		tw_callback_set_period(new, TW_UNSTARTED);
		tw_callback_put(new);
	}
	pthread_mutex_unlock(&dispatcher->lock);
	*timer = new;
	return new ? 0 : -ENOMEM;
}

/* Take a timer off the due or the unarmed list. Returns whether it was on one. */
bool tw_callback_unlink(struct twheel_timer *timer)
{
	bool was_linked = !list_empty(&timer->link);

	list_del_init(&timer->link);
	timer->unarmed = false;
	return was_linked;
}

/* End a timer both in the wheel and on the lists. Returns whether it was pending. */
int tw_callback_withdraw(struct twheel_timer *timer)
{
	int result = twheel_cancel(timer->dispatcher->wheel, timer->key);

	return result < 0 ? result : result | tw_callback_unlink(timer);
}

/*
 * Finish with a timer. Once nothing else is using it, it can be changed without the
 * lock again, and becomes spare if it was freed.
 */
void tw_callback_put(struct twheel_timer *timer)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	s64 state = atomic_load(&timer->state);

	if (timer->cancellers || dispatcher->running == timer || !list_empty(&timer->link))
		return;
	if (state & TW_NEEDS_LOCK && !dispatcher->always_lock)
		atomic_store_explicit(&timer->state, state & ~TW_NEEDS_LOCK, memory_order_release);
	if (timer->freed) {
		timer->freed = false;
		list_add(&timer->link, &dispatcher->spare);
	}
}

static bool tw_callback_runs_elsewhere(const struct twheel_timer *timer)
{
	return timer->dispatcher->running == timer && !tw_in_callback(timer->dispatcher);
}

/*
 * Withdraw a timer once no other thread is in its callback. The dispatch does that as the
 * call ends, or a callback that restarts its timer could keep this waiting for ever.
 */
static int tw_callback_withdraw_sync(struct twheel_timer *timer)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	unsigned long calls = dispatcher->calls_cancelled;
	int cancel_state, result = 0;

	if (!tw_callback_runs_elsewhere(timer))
		return tw_callback_withdraw(timer);

	if (!dispatcher->cancel_result)
		dispatcher->cancel_result = &result;
	/* The caller may be a destructor, about to free the callback's argument. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	timer->cancellers++;
	while (dispatcher->calls_cancelled == calls)
		pthread_cond_wait(&dispatcher->changed, &dispatcher->lock);
	timer->cancellers--;
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

static int tw_callback_withdraw_nowait(struct twheel_timer *timer)
{
	int result = tw_callback_withdraw(timer);

	return tw_callback_runs_elsewhere(timer) ? -EBUSY : result;
}

static inline int tw_callback_cancel_seen(const struct twheel_timer *timer,
					  const struct tw_seen_cell *seen)
{
	const struct twheel *wheel = timer->dispatcher->wheel;
	int result;

	if (tw_callback_period_if_idle(timer) < 0)
		return TW_ASK_ENGINE;
	result = tw_seen_cancel(wheel, seen);
	/* Swap even so: a whole call may have passed since the read, and armed the timer again. */
	if (!result && !tw_cell_swap_pair(seen->cell, seen->old, seen->old.word))
		return TW_ASK_ENGINE;
	return result;
}

/* Try again with either size of key, and then call @withdraw with the lock held. */
static noinline int tw_callback_cancel_slow(struct twheel_timer *timer,
					    int (*withdraw)(struct twheel_timer *timer))
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	int result = TW_ASK_ENGINE;
	struct tw_seen_cell seen;

	if (tw_in_forked_child(dispatcher))
		return -ECHILD;
	if (tw_cell_see(dispatcher->wheel, timer->key, &seen))
		result = tw_callback_cancel_seen(timer, &seen);
	if (result >= 0)
		return result;

	pthread_mutex_lock(&dispatcher->lock);
	result = withdraw(timer);
	tw_callback_put(timer);
	pthread_mutex_unlock(&dispatcher->lock);
	return result;
}

static inline int tw_callback_cancel(struct twheel_timer *timer,
				     int (*withdraw)(struct twheel_timer *timer))
{
	int result = TW_ASK_ENGINE;
	struct tw_seen_cell seen;

	if (tw_small_see(timer->dispatcher->wheel, timer->key, &seen))
		result = tw_callback_cancel_seen(timer, &seen);
	return likely(result >= 0) ? result : tw_callback_cancel_slow(timer, withdraw);
}

int twheel_timer_cancel(struct twheel_timer *timer)
{
	return tw_callback_cancel(timer, tw_callback_withdraw_sync);
}

int twheel_timer_try_cancel(struct twheel_timer *timer)
{
	return tw_callback_cancel(timer, tw_callback_withdraw_nowait);
}

void twheel_timer_free(struct twheel_timer *timer)
{
	struct twheel_dispatcher *dispatcher;

	if (!timer || tw_in_forked_child(timer->dispatcher))
		return;

	dispatcher = timer->dispatcher;
	pthread_mutex_lock(&dispatcher->lock);
	/* During a wait, another timer's callback may start this one again. */
	while (tw_callback_runs_elsewhere(timer))
		tw_callback_withdraw_sync(timer);
	tw_callback_withdraw(timer);
	timer->freed = true;
	tw_callback_put(timer);
	pthread_mutex_unlock(&dispatcher->lock);
}
