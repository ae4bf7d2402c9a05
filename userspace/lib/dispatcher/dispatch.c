// SPDX-License-Identifier: MIT
/* Running the callbacks that are due, on one thread at a time. */

#include "callback.h"
#include "cleanup.h"
#include "dispatch.h"
#include "due.h"

/**
 * struct tw_turn - one thread's turn at running callbacks
 * @dispatcher: Whose callbacks.
 * @may_wait: Wait for another thread's turn to end.
 * @end: When to give up that wait, on the monotonic clock.
 * @stop: No callback begins once this is true. Guarded by the dispatcher's lock.
 * @rearm_err: Why a periodic timer is not back in the wheel at the end, or 0.
 */
struct tw_turn {
	struct twheel_dispatcher *dispatcher;
	bool may_wait;
	struct timespec end;
	const bool *stop;
	int rearm_err;
};

/* For the calls that would wait for a callback. */
int tw_dispatch_check_caller(struct twheel_dispatcher *dispatcher)
{
	bool in_callback;

	if (tw_in_forked_child(dispatcher))
		return -ECHILD;
	pthread_mutex_lock(&dispatcher->lock);
	in_callback = tw_in_callback(dispatcher);
	pthread_mutex_unlock(&dispatcher->lock);
	return in_callback ? -EDEADLK : 0;
}

/* With the lock held. Returns whether the caller got its turn. A cancellation point. */
static int tw_turn_begin(void *arg)
{
	const struct tw_turn *turn = arg;
	struct twheel_dispatcher *dispatcher = turn->dispatcher;

	while (dispatcher->dispatching) {
		if (!turn->may_wait || *turn->stop)
			return false;
		if (pthread_cond_timedwait(&dispatcher->changed, &dispatcher->lock, &turn->end))
			return false;
	}
	dispatcher->dispatching = true;
	dispatcher->runner = pthread_self();
	return true;
}

static void tw_turn_unlock(void *arg)
{
	const struct tw_turn *turn = arg;

	pthread_mutex_unlock(&turn->dispatcher->lock);
}

/* With the lock held. */
static void tw_call_ended(struct twheel_dispatcher *dispatcher)
{
	struct twheel_timer *timer = dispatcher->running;

	dispatcher->running = NULL;
	if (dispatcher->cancel_result) {
		*dispatcher->cancel_result = tw_callback_withdraw(timer);
		dispatcher->cancel_result = NULL;
		dispatcher->calls_cancelled++;
		pthread_cond_broadcast(&dispatcher->changed);
	}
	tw_callback_put(timer);
}

/* Returns how many callbacks ran, or a negative errno. */
static int tw_turn_run(void *arg)
{
	const struct tw_turn *turn = arg;
	struct twheel_dispatcher *dispatcher = turn->dispatcher;
	struct twheel_timer *timer;
	int err, ran = 0;

	pthread_mutex_lock(&dispatcher->lock);
	err = tw_due_begin(dispatcher);
	while (!*turn->stop && (timer = tw_due_pop(dispatcher))) {
		dispatcher->running = timer;
		pthread_mutex_unlock(&dispatcher->lock);

		timer->callback(timer, timer->arg, timer->count);
		if (tw_in_forked_child(dispatcher))
			return -ECHILD;

		pthread_mutex_lock(&dispatcher->lock);
		tw_call_ended(dispatcher);
		ran++;
	}
	pthread_mutex_unlock(&dispatcher->lock);
	return err < 0 ? err : ran;
}

/* This also runs when a callback throws, or when its thread is cancelled or exits. */
static void tw_turn_end(void *arg)
{
	struct tw_turn *turn = arg;
	struct twheel_dispatcher *dispatcher = turn->dispatcher;

	if (tw_in_forked_child(dispatcher))
		return;
	pthread_mutex_lock(&dispatcher->lock);
	if (dispatcher->running)
		tw_call_ended(dispatcher);
	turn->rearm_err = tw_due_end(dispatcher);
	dispatcher->dispatching = false;
	pthread_cond_broadcast(&dispatcher->changed);
	pthread_mutex_unlock(&dispatcher->lock);
}

/* Run what is due now. @end is from tw_timeout_end(), and @stop as in struct tw_turn. */
int tw_dispatch_once(struct twheel_dispatcher *dispatcher, s64 end, const bool *stop)
{
	struct tw_turn turn = {
		.dispatcher = dispatcher,
		.may_wait = end,
		.end = tw_timespec(end),
		.stop = stop,
	};
	int result;

	pthread_mutex_lock(&dispatcher->lock);
	if (!tw_run_with_cleanup(tw_turn_begin, tw_turn_unlock, &turn))
		return 0;
	result = tw_run_with_cleanup(tw_turn_run, tw_turn_end, &turn);
	return turn.rearm_err ? turn.rearm_err : result;
}

int twheel_dispatch(struct twheel_dispatcher *dispatcher, int64_t timeout_ns)
{
	static const bool never_stop;
	int result = tw_dispatch_check_caller(dispatcher);
	s64 end = tw_timeout_end(timeout_ns);

	if (result)
		return result;
	for (;;) {
		result = tw_dispatch_once(dispatcher, end, &never_stop);
		if (result || !end)
			break;
		result = tw_poll_until(twheel_fd(dispatcher->wheel), end);
		if (result <= 0)
			return result;
	}

	/* A caller that blocks is likely to call again at once, and must not spin. */
	if (end && tw_is_lack_of_room(result)) {
		s64 retry = tw_timeout_end(TW_RETRY_NS);

		tw_poll_until(twheel_fd(dispatcher->wheel), min(end, retry));
	}
	return result;
}
