/* SPDX-License-Identifier: MIT */
/*
 * The state of a dispatcher and of its callback timers.
 *
 * A dispatcher has a wheel of its own, with one key for each callback timer. Every
 * timer is one-shot in the wheel, so that it can be changed through its cell; a periodic
 * one is added again when its event is fetched.
 *
 * Events are fetched under the dispatcher's lock and become a list of due calls. A start
 * or a cancel needs that lock too, unless it is one swap of a cell whose timer has no call
 * that is due or running:
 *
 *	dispatch				start or cancel
 *	--------				---------------
 *	dispatcher->fetching = true		read the cell
 *	take the timer's event			read dispatcher->fetching
 *	set TW_NEEDS_LOCK in timer->state	read timer->state
 *	dispatcher->fetching = false		if neither flag is set, swap all of the cell
 *
 * If the event is taken before the cell is read, one of the flags is set until the call
 * has ended. If it is taken after, the cell gets a new stamp and the swap fails. So does
 * the swap if the call has armed the timer again.
 */
#ifndef TW_DISPATCHER_STATE_H
#define TW_DISPATCHER_STATE_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "cell.h"

/* The most callbacks that one dispatch runs. */
#define TW_DISPATCH_BATCH	256

/* The period of a timer that has not been started since it was made. */
#define TW_UNSTARTED		S64_MAX
/* A longer period is stored as this. No second call ever comes with either. */
#define TW_PERIOD_MAX		(TW_UNSTARTED - 1)

/* The wheel does not hold the whole of a timer's state: usually, a call is due or running. */
#define TW_NEEDS_LOCK		S64_MIN

/**
 * struct twheel_timer - a callback timer
 * @state: Its period, or zero for one-shot, and TW_NEEDS_LOCK. They share a word so that
 *	a restart checks both with one comparison.
 * @dispatcher: Its lock guards the members that are not atomic.
 * @key: Its key in the wheel, and its index in the dispatcher's timers.
 * @unarmed: It is periodic and pending, but @next_deadline is not in the wheel.
 * @freed: It becomes spare once its callback and its cancellers are done with it.
 * @cancellers: Threads that are waiting for its callback to end.
 * @callback: The function.
 * @arg: Its argument.
 * @count: The number of periods that the due call stands for.
 * @next_deadline: Of a periodic timer, the deadline after those periods.
 * @link: On the dispatcher's due, unarmed or spare list, else empty.
 */
struct twheel_timer {
	atomic_llong state __aligned(8);
	struct twheel_dispatcher *dispatcher;
	u32 key;
	bool unarmed;
	bool freed;
	u16 cancellers;
	twheel_callback *callback;
	void *arg;
	u64 count;
	s64 next_deadline;
	struct list_head link;
};

/**
 * struct tw_thread - a dispatcher's background thread
 * @lock: Held while the thread is started or stopped, outside the dispatcher's lock.
 * @id: The thread.
 * @stop_fd: An eventfd that wakes it to stop, or -1 if there is no thread.
 * @stop: It must begin no more callbacks. Guarded by the dispatcher's lock.
 * @result: Why it ended, if it was not told to.
 * @program_mask: The signal mask of the thread that started it.
 */
struct tw_thread {
	pthread_mutex_t lock;
	pthread_t id;
	int stop_fd;
	bool stop;
	int result;
	sigset_t program_mask;
};

/**
 * struct twheel_dispatcher - runs callbacks
 * @wheel: Not shared with anything else.
 * @fetching: Events may have left the wheel whose timers are not yet marked.
 * @always_lock: Every start and cancel takes @lock.
 * @thread: The background thread.
 * @view: The program's handle on @wheel, which cannot change timers or take events.
 * @lock: Guards the members below. It is dropped around a callback.
 * @changed: Signalled when a dispatch ends, when a callback with cancellers ends, and
 *	when the background thread is told to stop.
 * @timers: By key, spare ones included.
 * @timer_count: How many.
 * @timer_room: How many would fit.
 * @spare: Timers that were freed.
 * @due: Timers whose events were fetched and whose callbacks have not begun.
 * @unarmed: Timers that are marked so and are not on @due.
 * @dispatching: A thread is running the due callbacks. Others wait for their turn.
 * @runner: That thread.
 * @running: The timer whose callback it is in, or NULL.
 * @cancel_result: If threads wait to cancel that timer, where the first wants its result.
 * @calls_cancelled: Counts the calls that have ended with such threads waiting.
 * @events: Room for one fetch.
 * @rearms: Room for the adds of its periodic timers.
 */
struct twheel_dispatcher {
	struct twheel *wheel;
	atomic_bool fetching;
	bool always_lock;
	struct tw_thread thread;
	struct twheel view;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct twheel_timer **timers;
	size_t timer_count;
	size_t timer_room;
	struct list_head spare;
	struct list_head due;
	struct list_head unarmed;
	bool dispatching;
	pthread_t runner;
	struct twheel_timer *running;
	int *cancel_result;
	unsigned long calls_cancelled;
	struct twheel_event events[TW_DISPATCH_BATCH];
	struct twheel_op rearms[TW_DISPATCH_BATCH];
};

static inline struct twheel_timer *tw_callback_of(const struct list_head *link)
{
	return container_of(link, struct twheel_timer, link);
}

/* With the lock held. tw_callback_put() clears the flag again. */
static inline void tw_callback_set_period(struct twheel_timer *timer, s64 period)
{
	atomic_store_explicit(&timer->state, period | TW_NEEDS_LOCK, memory_order_release);
}

static inline s64 tw_callback_period(const struct twheel_timer *timer)
{
	return atomic_load(&timer->state) & ~TW_NEEDS_LOCK;
}

/* For a start or a cancel that has read the cell: the timer's period, or a negative number. */
static inline s64 tw_callback_period_if_idle(const struct twheel_timer *timer)
{
	if (!TW_HAVE_PAIR_SWAP || unlikely(atomic_load(&timer->dispatcher->fetching)))
		return TW_NEEDS_LOCK;
	return atomic_load(&timer->state);
}

/* A forked child must not take the locks: a thread that it lacks may hold them. */
static inline bool tw_in_forked_child(const struct twheel_dispatcher *dispatcher)
{
	return dispatcher->wheel->orphaned;
}

/* With the lock held. */
static inline bool tw_in_callback(const struct twheel_dispatcher *dispatcher)
{
	return dispatcher->dispatching && pthread_equal(dispatcher->runner, pthread_self());
}

#endif /* TW_DISPATCHER_STATE_H */
