// SPDX-License-Identifier: MIT
/*
 * The dynamic linker prefers a program's own functions to the C library's, so libev,
 * libuv and libevent call these. In simulated time they make no system call: twheel on
 * its manual clock does not poll, and so its peers must not pay for polling either.
 */

#include <dlfcn.h>
#include <sys/epoll.h>

#include "bench.h"
#include "simulation.h"

/* Like a machine that has been up for a while, and not on a boundary of any level. */
#define START	(1000 * SEC)

struct simulation simulation;
int (*real_clock_gettime)(clockid_t clock, struct timespec *time);
static typeof(epoll_wait) *real_epoll_wait;
static typeof(epoll_pwait) *real_epoll_pwait;

static __attribute__((constructor)) void find_real_functions(void)
{
	real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
	real_epoll_wait = dlsym(RTLD_NEXT, "epoll_wait");
	real_epoll_pwait = dlsym(RTLD_NEXT, "epoll_pwait");
	require(real_clock_gettime && real_epoll_wait && real_epoll_pwait);
}

void simulate_time(int64_t tick_ns)
{
	simulation = (struct simulation){ .on = true, .tick_ns = tick_ns, .now = START };
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!simulation.on || simulation.manual ||
	    (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE))
		return real_clock_gettime(clock, time);
	*time = timespec_of(simulation.now);
	return 0;
}

/* No descriptor is ever ready. */
static int simulate_poll(int timeout)
{
	if (timeout) {
		require(simulation.wake_at > simulation.now);
		simulation.now = simulation.wake_at;
	}
	return 0;
}

int epoll_wait(int fd, struct epoll_event *events, int max, int timeout)
{
	if (simulation.on)
		return simulate_poll(timeout);
	return real_epoll_wait(fd, events, max, timeout);
}

int epoll_pwait(int fd, struct epoll_event *events, int max, int timeout, const sigset_t *mask)
{
	if (simulation.on)
		return simulate_poll(timeout);
	return real_epoll_pwait(fd, events, max, timeout, mask);
}
