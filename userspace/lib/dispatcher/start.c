// SPDX-License-Identifier: MIT
/* Starting and restarting callback timers. */

#include "callback.h"
#include "timers.h"

/* @flags is TWHEEL_ABSOLUTE if @time is a deadline, or zero if it is a delay. */
static int tw_start_locked(struct twheel_timer *timer, s64 time, s64 period, u16 flags,
			   enum tw_add_mode mode)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	s64 old_period;
	int result;

	if (tw_in_forked_child(dispatcher))
		return -ECHILD;
	if (period < 0)
		return -EINVAL;
	period = min(period, TW_PERIOD_MAX);

	pthread_mutex_lock(&dispatcher->lock);
	old_period = atomic_fetch_or(&timer->state, TW_NEEDS_LOCK) & ~TW_NEEDS_LOCK;
	if (old_period == TW_UNSTARTED)
		result = tw_add_as(dispatcher->wheel, timer->key, time, flags, TW_ADD_IN_ORDER);
	else if (old_period == period)
		result = tw_add_as(dispatcher->wheel, timer->key, time, flags, mode);
	else /* The engine's new stamp fails any start that has seen the old period. */
		result = tw_engine_add(dispatcher->wheel, timer->key, time, 0, flags);
	if (result >= 0) {
		tw_callback_set_period(timer, period);
		result |= tw_callback_unlink(timer);
	}
	tw_callback_put(timer);
	pthread_mutex_unlock(&dispatcher->lock);
	return result;
}

/* Any start that the cell alone can do. */
static int tw_start_unlocked(const struct twheel_timer *timer, s64 deadline, s64 period,
			     enum tw_add_mode mode)
{
	const struct twheel *wheel = timer->dispatcher->wheel;
	struct tw_seen_cell seen;
	int result;

	if (!tw_cell_time(wheel, &deadline))
		return TW_ASK_ENGINE;
	do {
		if (!tw_cell_see(wheel, timer->key, &seen) ||
		    tw_callback_period_if_idle(timer) != period)
			return TW_ASK_ENGINE;
		result = tw_seen_add(wheel, &seen, deadline, mode);
	} while (result == TW_RETRY);
	return result;
}

static noinline int tw_start_slow(struct twheel_timer *timer, s64 deadline, s64 period)
{
	long long state = atomic_load(&timer->state);
	enum tw_add_mode mode = TW_ADD_PLAIN;
	int result = TW_ASK_ENGINE;

	if (period >= 0) {
		period = min(period, TW_PERIOD_MAX);
		/* The key's last owner may have left a cancelled cell, filed ahead of others. */
		if (state == TW_UNSTARTED &&
		    atomic_compare_exchange_strong(&timer->state, &state, period))
			mode = TW_ADD_IN_ORDER;
		result = tw_start_unlocked(timer, deadline, period, mode);
	}
	if (result >= 0)
		return result;
	return tw_start_locked(timer, deadline, period, TWHEEL_ABSOLUTE, mode);
}

int twheel_timer_start_at(struct twheel_timer *timer, int64_t deadline_ns, int64_t period_ns)
{
	const struct twheel *wheel = timer->dispatcher->wheel;
	int result = TW_ASK_ENGINE;
	struct tw_seen_cell seen;

	if (likely((u64)period_ns <= TW_PERIOD_MAX && tw_small_see(wheel, timer->key, &seen) &&
		   tw_callback_period_if_idle(timer) == period_ns))
		result = tw_seen_postpone(wheel, &seen, deadline_ns);
	return likely(result >= 0) ? result : tw_start_slow(timer, deadline_ns, period_ns);
}

int twheel_timer_start(struct twheel_timer *timer, int64_t delay_ns, int64_t period_ns)
{
	s64 deadline;

	/* That is due at once, whereas a deadline of now would wait for the next tick. */
	if (delay_ns <= 0)
		return tw_start_locked(timer, delay_ns, period_ns, 0, TW_ADD_PLAIN);

	deadline = tw_deadline(twheel_now(timer->dispatcher->wheel), delay_ns);
	return twheel_timer_start_at(timer, deadline, period_ns);
}
