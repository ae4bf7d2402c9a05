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
	atomic_store(&timer->needs_lock, true);
	if (atomic_load(&timer->period) == TW_UNSTARTED)
		result = tw_add_in_order(dispatcher->wheel, timer->key, time, flags);
	else if (flags & TWHEEL_ABSOLUTE)
		result = twheel_add_at(dispatcher->wheel, timer->key, time);
	else
		result = twheel_add(dispatcher->wheel, timer->key, time);
	if (result >= 0) {
		atomic_store_explicit(&timer->period, period, memory_order_release);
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
	if (!list_empty(&timer->link) || atomic_load(&timer->period) != period) {
		atomic_store(&timer->needs_lock, true);
		if (tw_wheel_has_deadline(timer, deadline)) {
			atomic_store(&timer->period, period);
			was_pending |= tw_callback_unlink(timer);
		}
		tw_callback_put(timer);
	}
	pthread_mutex_unlock(&dispatcher->lock);
	return was_pending;
}

/* What follows every successful add that was made without the lock. */
static inline int tw_start_finish(struct twheel_timer *timer, s64 deadline, s64 period,
				  int was_pending)
{
	if (tw_callback_may_be_due(timer, timer->dispatcher) ||
	    unlikely(atomic_load(&timer->period) != period))
		return tw_start_resolve(timer, deadline, period, was_pending);
	return was_pending;
}

/*
 * Under max_timers, an add without the lock could take the room that a periodic timer
 * gives up while it is fetched. And tw_start_resolve() can recognize only a deadline
 * that the wheel keeps as it is given.
 */
static bool tw_start_needs_lock(const struct twheel_timer *timer, s64 deadline, s64 period)
{
	return period < 0 || atomic_load(&timer->needs_lock) || timer->dispatcher->limited ||
	       deadline < 0 || deadline > TWHEEL_TIME_MAX;
}

static noinline int tw_start_slow(struct twheel_timer *timer, s64 deadline, s64 period)
{
	struct twheel *wheel = timer->dispatcher->wheel;
	long long old_period = atomic_load(&timer->period);
	int result;

	if (tw_start_needs_lock(timer, deadline, period))
		return tw_start_locked(timer, deadline, period, TWHEEL_ABSOLUTE);

	if (old_period == period)
		result = twheel_add_at(wheel, timer->key, deadline);
	else if (old_period == TW_UNSTARTED &&
		 atomic_compare_exchange_strong(&timer->period, &old_period, period))
		result = tw_add_in_order(wheel, timer->key, deadline, TWHEEL_ABSOLUTE);
	else
		return tw_start_locked(timer, deadline, period, TWHEEL_ABSOLUTE);
	return result < 0 ? result : tw_start_finish(timer, deadline, period, result);
}

int twheel_timer_start_at(struct twheel_timer *timer, int64_t deadline_ns, int64_t period_ns)
{
	int result;

	if (unlikely(period_ns < 0 || atomic_load(&timer->period) != period_ns ||
		     atomic_load(&timer->needs_lock)))
		return tw_start_slow(timer, deadline_ns, period_ns);

	result = tw_cell_add_at(timer->dispatcher->wheel, timer->key, deadline_ns);
	if (unlikely(result == TW_ASK_ENGINE))
		return tw_start_slow(timer, deadline_ns, period_ns);
	return tw_start_finish(timer, deadline_ns, period_ns, result);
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
