// SPDX-License-Identifier: MIT
/* Opening and closing a dispatcher. */

#include "thread.h"

/*
 * Defined only in a program that runs under ThreadSanitizer. That cannot see the atomic
 * operations of an ordinary build of this library, or the kernel's, but it does see locks.
 */
void __tsan_init(void) __attribute__((__weak__));

static void tw_dispatcher_init(struct twheel_dispatcher *dispatcher)
{
	pthread_condattr_t monotonic;

	dispatcher->wheel->unshared = true;
	tw_handle_view(&dispatcher->view, dispatcher->wheel);
	dispatcher->always_lock = __tsan_init;
	tw_thread_init(dispatcher);

	pthread_mutex_init(&dispatcher->lock, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&dispatcher->changed, &monotonic);
	pthread_condattr_destroy(&monotonic);
	INIT_LIST_HEAD(&dispatcher->spare);
	INIT_LIST_HEAD(&dispatcher->due);
	INIT_LIST_HEAD(&dispatcher->unarmed);
}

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

	tw_dispatcher_init(new);
	*dispatcher = new;
	return 0;
}

void twheel_dispatcher_close(struct twheel_dispatcher *dispatcher)
{
	int cancel_state;

	if (!dispatcher)
		return;
	/* close() is a cancellation point, and the rest would leak. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	tw_thread_destroy(dispatcher);
	twheel_close(dispatcher->wheel);
	for (size_t i = 0; i < dispatcher->timer_count; i++)
		free(dispatcher->timers[i]);
	free(dispatcher->timers);
	free(dispatcher);
	pthread_setcancelstate(cancel_state, NULL);
}

struct twheel *twheel_dispatcher_wheel(const struct twheel_dispatcher *dispatcher)
{
	return dispatcher->wheel->view;
}
