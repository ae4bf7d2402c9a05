// SPDX-License-Identifier: MIT
/*
 * tw_run_with_cleanup() returns body(arg), and calls cleanup(arg) however the body is
 * left. Both this file and the body need -fexceptions: without it, link-time optimization
 * takes the body for one that cannot throw, and drops the cleanup.
 */

#include <pthread.h>

#include "cleanup.h"

#ifdef __GLIBC__
/* glibc cancels a thread by unwinding its stack, so its handlers serve for both. */
int tw_run_with_cleanup(int (*body)(void *arg), void (*cleanup)(void *arg), void *arg)
{
	int result;

	pthread_cleanup_push(cleanup, arg);
	result = body(arg);
	pthread_cleanup_pop(1);
	return result;
}
#else
/* musl keeps a list of handlers. An exception would skip pthread_cleanup_pop(). */
static void tw_pop_and_run(struct __ptcb *handler)
{
	_pthread_cleanup_pop(handler, 1);
}

int tw_run_with_cleanup(int (*body)(void *arg), void (*cleanup)(void *arg), void *arg)
{
	struct __ptcb handler __attribute__((__cleanup__(tw_pop_and_run)));

	_pthread_cleanup_push(&handler, cleanup, arg);
	return body(arg);
}
#endif
