// SPDX-License-Identifier: MIT
/* A dispatcher's background thread. */

#include <sys/eventfd.h>
#include <unistd.h>

#include "dispatch.h"
#include "thread.h"

/* On a background thread, the signal mask for a child that it forks. */
static thread_local const sigset_t *tw_child_mask;
static pthread_once_t tw_child_hook_once = PTHREAD_ONCE_INIT;
static int tw_child_hook_error;

static void tw_set_child_mask(void)
{
	if (tw_child_mask)
		pthread_sigmask(SIG_SETMASK, tw_child_mask, NULL);
	tw_child_mask = NULL;
}

static void tw_set_child_hook(void)
{
	tw_child_hook_error = pthread_atfork(NULL, NULL, tw_set_child_mask);
}

/* A fault whose signal is blocked kills the process without running its handler. */
static void tw_block_all_but_faults(sigset_t *old)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, old);
}

/* Returns 0 when told to stop, or the error that ended it. */
static int tw_thread_loop(struct twheel_dispatcher *dispatcher)
{
	struct pollfd fds[] = {
		{ .fd = dispatcher->thread.stop_fd, .events = POLLIN },
		{ .fd = twheel_fd(dispatcher->wheel), .events = POLLIN },
	};

	for (;;) {
		int result = tw_dispatch_once(dispatcher, TWHEEL_NEVER, &dispatcher->thread.stop);
		int timeout_ms = -1;

		if (tw_is_lack_of_room(result))
			timeout_ms = TW_RETRY_NS / TWHEEL_MSEC;
		else if (result < 0)
			return result;
		if (poll(fds, ARRAY_SIZE(fds), timeout_ms) > 0 && fds[0].revents)
			return 0;
	}
}

static void *tw_thread_main(void *arg)
{
	struct twheel_dispatcher *dispatcher = arg;

	tw_child_mask = &dispatcher->thread.program_mask;
	dispatcher->thread.result = tw_thread_loop(dispatcher);
	return NULL;
}

static void tw_thread_close_fd(struct tw_thread *thread)
{
	close(thread->stop_fd);
	thread->stop_fd = -1;
}

static int tw_thread_start(struct twheel_dispatcher *dispatcher)
{
	struct tw_thread *thread = &dispatcher->thread;
	int err;

	if (thread->stop_fd >= 0)
		return -EALREADY;
	pthread_once(&tw_child_hook_once, tw_set_child_hook);
	if (tw_child_hook_error)
		return -tw_child_hook_error;
	thread->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (thread->stop_fd < 0)
		return -errno;

	thread->stop = false;
	/* This stands if a callback cancels or exits the thread. */
	thread->result = -ECANCELED;
	tw_block_all_but_faults(&thread->program_mask);
	err = pthread_create(&thread->id, NULL, tw_thread_main, dispatcher);
	pthread_sigmask(SIG_SETMASK, &thread->program_mask, NULL);
	if (err)
		tw_thread_close_fd(thread);
	return -err;
}

static int tw_thread_stop(struct twheel_dispatcher *dispatcher)
{
	struct tw_thread *thread = &dispatcher->thread;

	if (thread->stop_fd < 0)
		return 0;

	pthread_mutex_lock(&dispatcher->lock);
	thread->stop = true;
	pthread_cond_broadcast(&dispatcher->changed);
	pthread_mutex_unlock(&dispatcher->lock);
	eventfd_write(thread->stop_fd, 1);

	pthread_join(thread->id, NULL);
	tw_thread_close_fd(thread);
	return thread->result;
}

static int tw_thread_change(struct twheel_dispatcher *dispatcher,
			    int (*change)(struct twheel_dispatcher *dispatcher))
{
	int cancel_state, err = tw_dispatch_check_caller(dispatcher);

	if (err)
		return err;
	/* A caller that was cancelled part of the way would leave the thread half stopped. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&dispatcher->thread.lock);
	err = change(dispatcher);
	pthread_mutex_unlock(&dispatcher->thread.lock);
	pthread_setcancelstate(cancel_state, NULL);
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

void tw_thread_init(struct twheel_dispatcher *dispatcher)
{
	pthread_mutex_init(&dispatcher->thread.lock, NULL);
	dispatcher->thread.stop_fd = -1;
}

void tw_thread_destroy(struct twheel_dispatcher *dispatcher)
{
	twheel_dispatcher_stop_thread(dispatcher);
	/* A forked child has the thread's eventfd but not the thread. */
	if (dispatcher->thread.stop_fd >= 0)
		tw_thread_close_fd(&dispatcher->thread);
}
