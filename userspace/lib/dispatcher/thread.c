// SPDX-License-Identifier: MIT
/* A dispatcher's background thread. */

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "dispatcher.h"

/* Returns the error that ended it, if any. */
static void *tw_thread_main(void *arg)
{
	struct twheel_dispatcher *dispatcher = arg;
	struct pollfd fds[] = {
		{ .fd = dispatcher->thread_stop, .events = POLLIN },
		{ .fd = twheel_fd(dispatcher->wheel), .events = POLLIN },
	};
	int result = 0;

	while (result >= 0 && !(poll(fds, ARRAY_SIZE(fds), -1) > 0 && fds[0].revents))
		result = twheel_dispatch(dispatcher, 0);
	return ERR_PTR(min(result, 0));
}

static int tw_thread_start(struct twheel_dispatcher *dispatcher)
{
	sigset_t all, old;
	int err;

	if (dispatcher->thread_stop >= 0)
		return -EALREADY;
	dispatcher->thread_stop = eventfd(0, EFD_CLOEXEC);
	if (dispatcher->thread_stop < 0)
		return -errno;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&dispatcher->thread, NULL, tw_thread_main, dispatcher);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err) {
		close(dispatcher->thread_stop);
		dispatcher->thread_stop = -1;
	}
	return -err;
}

static int tw_thread_stop(struct twheel_dispatcher *dispatcher)
{
	void *result;

	if (dispatcher->thread_stop < 0)
		return 0;
	eventfd_write(dispatcher->thread_stop, 1);
	pthread_join(dispatcher->thread, &result);
	close(dispatcher->thread_stop);
	dispatcher->thread_stop = -1;
	return PTR_ERR(result);
}

static int tw_thread_change(struct twheel_dispatcher *dispatcher,
			    int (*change)(struct twheel_dispatcher *dispatcher))
{
	int err = tw_dispatcher_check_caller(dispatcher);

	if (err)
		return err;
	pthread_mutex_lock(&dispatcher->thread_lock);
	err = change(dispatcher);
	pthread_mutex_unlock(&dispatcher->thread_lock);
	return err;
}

int twheel_dispatcher_start_thread(struct twheel_dispatcher *dispatcher)
{
	return tw_thread_change(dispatcher, tw_thread_start);
}

int twheel_dispatcher_stop_thread(struct twheel_dispatcher *dispatcher)
{
	return tw_thread_change(dispatcher, tw_thread_stop);
}
