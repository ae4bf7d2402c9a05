// SPDX-License-Identifier: MIT

#include <pthread.h>

#include "fork.h"

static pthread_mutex_t tw_handles_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list_head tw_handles = { &tw_handles, &tw_handles };
static pthread_once_t tw_hooks_once = PTHREAD_ONCE_INIT;
static int tw_hooks_error;

static void tw_lock_handles(void)
{
	pthread_mutex_lock(&tw_handles_lock);
}

static void tw_unlock_handles(void)
{
	pthread_mutex_unlock(&tw_handles_lock);
}

static void tw_in_child(void)
{
	struct twheel *wheel;

	list_for_each_entry(wheel, &tw_handles, link) {
		if (wheel->unshared) {
			wheel->orphaned = true;
			tw_handle_refuse(wheel, -ECHILD);
		} else if (!wheel->backend->info(wheel, &wheel->info)) {
			/* A fork is how a process enters a time namespace. */
			wheel->offset = wheel->info.time_offset;
		}
		if (wheel->view)
			tw_handle_view(wheel->view, wheel);
	}
	tw_unlock_handles();
}

static void tw_set_hooks(void)
{
	tw_hooks_error = pthread_atfork(tw_lock_handles, tw_unlock_handles, tw_in_child);
}

int tw_fork_watch(struct twheel *wheel)
{
	pthread_once(&tw_hooks_once, tw_set_hooks);
	tw_lock_handles();
	list_add(&wheel->link, &tw_handles);
	tw_unlock_handles();
	return -tw_hooks_error;
}

void tw_fork_forget(struct twheel *wheel)
{
	tw_lock_handles();
	list_del_init(&wheel->link);
	tw_unlock_handles();
}
