// SPDX-License-Identifier: MIT
/* Starting and restarting callback timers. */

#include "callback.h"
#include "cell.h"
#include "timers.h"

/* @flags is TWHEEL_ABSOLUTE if @time is a deadline, or zero if it is a delay. */
static int tw_start_locked(struct twheel_timer *timer, s64 time, s64 period, u16 flags)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	int result;

	if (tw_in_forked_child(dispatcher))
		return -ECHILD;
	if (period < 0)
		return -EINVAL;

	pthread_mutex_lock(&dispatcher->lock);
	/* A start on another thread that comes after this add must see the new period. */
	atomic_fetch_or(&timer->state, TW_NEEDS_LOCK);
	if (tw_callback_period(timer) == TW_UNSTARTED)
		result = tw_add_in_order(dispatcher->wheel, timer->key, time, flags);
	else if (flags & TWHEEL_ABSOLUTE)
		result = twheel_add_at(dispatcher->wheel, timer->key, time);
	else
		result = twheel_add(dispatcher->wheel, timer->key, time);
	if (result >= 0) {
		tw_callback_set_period(timer, period);
		result |= tw_callback_unlink(timer);
	}
	tw_callback_put(timer);
	pthread_mutex_unlock(&dispatcher->lock);
	return result;
}

static bool tw_wheel_has_deadline(const struct twheel_timer *timer, s64 deadline)
{
	struct twheel_entry entry;

	return twheel_query(timer->dispatcher->wheel, timer->key, &entry) == 1 &&
	       entry.deadline == deadline;
}

/*
 * An add without the lock has overlapped a fetch, or a start with another period.
 *
 * If the wheel still has @deadline, this start is the latest: a due call is from an
 * earlier one, and is withdrawn. Otherwise the timer has expired or been changed since,
 * and is left alone. Adding it again here could run the callback twice for one start.
 */
static noinline int tw_start_resolve(struct twheel_timer *timer, s64 deadline, s64 period,
				     int was_pending)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;

	pthread_mutex_lock(&dispatcher->lock);
	if (!list_empty(&timer->link) || tw_callback_period(timer) != period) {
		atomic_fetch_or(&timer->state, TW_NEEDS_LOCK);
		if (tw_wheel_has_deadline(timer, deadline)) {
			tw_callback_set_period(timer, period);
			was_pending |= tw_callback_unlink(timer);
		}
	}
	if (!was_pending && timer->unreported) {
		timer->unreported--;
		was_pending = 1;
	}
	tw_callback_put(timer);
	pthread_mutex_unlock(&dispatcher->lock);
	return was_pending;
}

/* What follows every successful add that was made without the lock. */
static inline int tw_start_finish(struct twheel_timer *timer,
				  const struct twheel_dispatcher *dispatcher, s64 deadline,
				  s64 period, int was_pending)
{
	if (unlikely(atomic_load(&dispatcher->fetching) || atomic_load(&timer->state) != period))
		return tw_start_resolve(timer, deadline, period, was_pending);
	return was_pending;
}

/*
 * Under max_timers, an add without the lock could take the room that a periodic timer
 * gives up while it is fetched. And tw_start_resolve() can recognize only a deadline
 * that the wheel keeps as it is given.
 */
static bool tw_start_needs_lock(const struct twheel_dispatcher *dispatcher, s64 deadline)
{
	return dispatcher->limited || deadline < 0 || deadline > TWHEEL_TIME_MAX;
}

static noinline int tw_start_slow(struct twheel_timer *timer, s64 deadline, s64 period)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	long long state = atomic_load(&timer->state);
	int result;

	if (period < 0 || tw_start_needs_lock(dispatcher, deadline))
		return tw_start_locked(timer, deadline, period, TWHEEL_ABSOLUTE);

	if (state == TW_UNSTARTED && atomic_compare_exchange_strong(&timer->state, &state, period))
		result = tw_add_in_order(dispatcher->wheel, timer->key, deadline, TWHEEL_ABSOLUTE);
	else if (state == period)
		result = twheel_add_at(dispatcher->wheel, timer->key, deadline);
	else
		return tw_start_locked(timer, deadline, period, TWHEEL_ABSOLUTE);
	return result < 0 ? result : tw_start_finish(timer, dispatcher, deadline, period, result);
}

int twheel_timer_start_at(struct twheel_timer *timer, int64_t deadline_ns, int64_t period_ns)
{
	struct twheel_dispatcher *dispatcher = timer->dispatcher;
	int result;

	if (unlikely(period_ns < 0 || atomic_load(&timer->state) != period_ns ||
		     timer->key >= dispatcher->wheel->cell_keys))
		return tw_start_slow(timer, deadline_ns, period_ns);

	result = tw_small_postpone(dispatcher->wheel, timer->key, deadline_ns);
	if (unlikely(result < 0))
		return tw_start_slow(timer, deadline_ns, period_ns);
	return tw_start_finish(timer, dispatcher, deadline_ns, period_ns, result);
}

int twheel_timer_start(struct twheel_timer *timer, int64_t delay_ns, int64_t period_ns)
{
	s64 deadline;

	/* That is due at once, whereas a deadline of now would wait for the next tick. */
	if (delay_ns <= 0)
		return tw_start_locked(timer, delay_ns, period_ns, 0);

	deadline = tw_deadline(twheel_now(timer->dispatcher->wheel), delay_ns);
	return twheel_timer_start_at(timer, deadline, period_ns);
}
