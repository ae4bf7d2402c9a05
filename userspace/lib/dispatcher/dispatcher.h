/* SPDX-License-Identifier: MIT */
/*
 * Callback timers, on a wheel whose keys the dispatcher hands out.
 *
 * Events are fetched under the dispatcher's lock and turned into a list of due
 * timers at once, so a cancel finds its timer either in the wheel or on that list.
 * Every timer is one-shot in the wheel, where it can be restarted through its cell;
 * a periodic one is added again when its event is fetched.
 */
#ifndef TW_DISPATCHER_H
#define TW_DISPATCHER_H

#include <pthread.h>

#include "handle.h"

#define TW_DISPATCH_BATCH	256

/* The period of a timer that has not been started since it was made. */
#define TW_UNSTARTED		(-1)

/**
 * struct twheel_timer - a callback timer
 * @wheel: The dispatcher's.
 * @period: Zero for one-shot, or TW_UNSTARTED. Also read without the lock.
 * @key: Its index in the dispatcher's timers.
 * @cancellers: Threads waiting for its callback to end.
 * @freed: It becomes spare once its callback and its cancellers are done with it.
 * @dispatcher: Whose lock guards it.
 * @callback: The function.
 * @arg: Its argument.
 * @count: For the call that is due.
 * @link: On the dispatcher's due or spare list, else empty.
 */
struct twheel_timer {
	struct twheel *wheel;
	atomic64_t period;
	u32 key;
	u32 cancellers : 31;
	u32 freed : 1;
	struct twheel_dispatcher *dispatcher;
	twheel_callback *callback;
	void *arg;
	u64 count;
	struct list_head link;
};

/**
 * struct twheel_dispatcher - runs callbacks
 * @wheel: Not shared with anything else.
 * @lock: Guards the members from here to @runner. Dropped around a callback.
 * @timers: By key, spare ones included.
 * @timer_count: How many.
 * @timer_room: How many would fit.
 * @spare: Timers that were freed.
 * @due: Timers whose events were fetched and whose callbacks have not begun.
 * @running: The timer whose callback is running, or NULL.
 * @runner: The thread that runs it.
 * @callback_ended: Signalled for that timer's cancellers.
 * @dispatch_lock: Held for a whole dispatch, outside @lock. Guards the next two.
 * @events: One dispatch's events.
 * @repeats: Its adds of periodic timers.
 * @thread_lock: Guards the next two.
 * @thread: The background thread.
 * @thread_stop: An eventfd that ends it, or -1 if there is no thread.
 */
struct twheel_dispatcher {
	struct twheel *wheel;

	pthread_mutex_t lock;
	struct twheel_timer **timers;
	size_t timer_count;
	size_t timer_room;
	struct list_head spare;
	struct list_head due;
	struct twheel_timer *running;
	pthread_t runner;
	pthread_cond_t callback_ended;

	pthread_mutex_t dispatch_lock;
	struct twheel_event events[TW_DISPATCH_BATCH];
	struct twheel_op repeats[TW_DISPATCH_BATCH];

	pthread_mutex_t thread_lock;
	pthread_t thread;
	int thread_stop;
};

#define tw_timer_of_link(ptr)	container_of(ptr, struct twheel_timer, link)

int tw_timer_withdraw(struct twheel_timer *timer);
void tw_timer_let_go(struct twheel_timer *timer);
int tw_dispatcher_check_caller(struct twheel_dispatcher *dispatcher);

/* With the lock held. */
static inline bool tw_in_callback(const struct twheel_dispatcher *dispatcher)
{
	return dispatcher->running && pthread_equal(dispatcher->runner, pthread_self());
}

#endif /* TW_DISPATCHER_H */
