// SPDX-License-Identifier: MIT
/* A dispatcher's life, and running its callbacks. */

#include <unistd.h>

#include "dispatcher.h"

int twheel_dispatcher_open(struct twheel_dispatcher **dispatcher,
			   const struct twheel_options *options)
{
	struct twheel_dispatcher *new;
	int err;

	*dispatcher = NULL;
	if (options && options->name)
		return -EINVAL;
	new = calloc(1, sizeof(*new));
	if (!new)
		return -ENOMEM;
	err = twheel_open(&new->wheel, options);
	if (err) {
		free(new);
		return err;
	}

	new->wheel->unshared = true;
	pthread_mutex_init(&new->lock, NULL);
	pthread_mutex_init(&new->dispatch_lock, NULL);
	pthread_mutex_init(&new->thread_lock, NULL);
	pthread_cond_init(&new->callback_ended, NULL);
	INIT_LIST_HEAD(&new->spare);
	INIT_LIST_HEAD(&new->due);
	new->thread_stop = -1;
	*dispatcher = new;
	return 0;
}

void twheel_dispatcher_close(struct twheel_dispatcher *dispatcher)
{
	if (!dispatcher)
		return;
	/* A forked child has the thread's eventfd but not the thread. */
	if (twheel_dispatcher_stop_thread(dispatcher) == -ECHILD && dispatcher->thread_stop >= 0)
		close(dispatcher->thread_stop);
	twheel_close(dispatcher->wheel);
	for (size_t i = 0; i < dispatcher->timer_count; i++)
		free(dispatcher->timers[i]);
	free(dispatcher->timers);
	free(dispatcher);
}

struct twheel *twheel_dispatcher_wheel(const struct twheel_dispatcher *dispatcher)
{
	return dispatcher->wheel;
}

/* For the calls that would wait for a callback. */
int tw_dispatcher_check_caller(struct twheel_dispatcher *dispatcher)
{
	bool in_callback;

	if (dispatcher->wheel->orphaned)
		return -ECHILD;
	pthread_mutex_lock(&dispatcher->lock);
	in_callback = tw_in_callback(dispatcher);
	pthread_mutex_unlock(&dispatcher->lock);
	return in_callback ? -EDEADLK : 0;
}

static s64 tw_last_tick(const struct twheel *wheel)
{
	s64 now = twheel_now(wheel);

	return now - (now - wheel->offset) % wheel->info.settings.tick_ns;
}

/* Put the timers of @count events on the due list, and add the periodic ones again. */
static void tw_queue_calls(struct twheel_dispatcher *dispatcher, int count)
{
	size_t repeats = 0;
	s64 last_tick = 0;

	for (const struct twheel_event *event = dispatcher->events; count--; event++) {
		struct twheel_timer *timer = dispatcher->timers[event->key];
		s64 period = atomic64_read(&timer->period);

		list_add_tail(&timer->link, &dispatcher->due);
		timer->count = 1;
		if (!period)
			continue;
		if (!repeats)
			last_tick = tw_last_tick(dispatcher->wheel);
		timer->count = tw_periods_due(event->deadline, period, last_tick);
		dispatcher->repeats[repeats++] = (struct twheel_op){
			.opcode = TWHEEL_OP_ADD,
			.flags = TWHEEL_ABSOLUTE,
			.key = timer->key,
			.time_ns = tw_period_after(event->deadline, period, timer->count),
		};
	}
	/* These take the room and the memory that their events gave up, so none fails. */
	twheel_submit(dispatcher->wheel, dispatcher->repeats, repeats);
}

/* Returns false, without the lock, in a child that the callback forked. */
static bool tw_run_callback(struct twheel_dispatcher *dispatcher, struct twheel_timer *timer)
{
	twheel_callback *callback = timer->callback;
	u64 count = timer->count;
	void *arg = timer->arg;

	list_del_init(&timer->link);
	dispatcher->running = timer;
	pthread_mutex_unlock(&dispatcher->lock);
	callback(timer, arg, count);
	if (dispatcher->wheel->orphaned)
		return false;
	pthread_mutex_lock(&dispatcher->lock);
	dispatcher->running = NULL;

	if (timer->cancellers) {
		tw_timer_withdraw(timer);
		pthread_cond_broadcast(&dispatcher->callback_ended);
	}
	tw_timer_let_go(timer);
	return true;
}

static int tw_dispatch_once(struct twheel_dispatcher *dispatcher)
{
	int count, ran = 0;

	pthread_mutex_lock(&dispatcher->dispatch_lock);
	pthread_mutex_lock(&dispatcher->lock);
	dispatcher->runner = pthread_self();
	count = twheel_wait(dispatcher->wheel, dispatcher->events, TW_DISPATCH_BATCH, 0);
	if (count > 0)
		tw_queue_calls(dispatcher, count);
	for (; !list_empty(&dispatcher->due); ran++)
		if (!tw_run_callback(dispatcher, tw_timer_of_link(dispatcher->due.next)))
			return -ECHILD;
	pthread_mutex_unlock(&dispatcher->lock);
	pthread_mutex_unlock(&dispatcher->dispatch_lock);
	return count < 0 ? count : ran;
}

int twheel_dispatch(struct twheel_dispatcher *dispatcher, int64_t timeout_ns)
{
	int result = tw_dispatcher_check_caller(dispatcher);
	s64 end = tw_timeout_end(timeout_ns);

	if (result)
		return result;
	do {
		result = tw_dispatch_once(dispatcher);
	} while (!result && end && (result = tw_poll_until(twheel_fd(dispatcher->wheel), end)) > 0);
	return result;
}
