// SPDX-License-Identifier: MIT
/* Priorities, and processes that compete for the processor. */

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

/* A SCHED_FIFO priority, or 0 for an ordinary process. */
void set_priority(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param))
		err(1, "priority %d", priority);
}

/* It stops by itself at @end, since it may be starving what its parent waits for. */
pid_t start_hog(int priority, int64_t start, int64_t end)
{
	pid_t hog = fork();

	require(hog >= 0);
	if (hog)
		return hog;
	set_priority(priority);
	sleep_until(start);
	/* An emulator is slow to read the clock. */
	while (now_ns() < end)
		for (int i = 0; i < 100000; i++)
			__asm__ __volatile__(".rept 16; nop; .endr");
	_exit(0);
}

/* Fails if it has hardly run, for then there was no load. */
void stop_hog(pid_t hog)
{
	struct rusage usage;

	require(!kill(hog, SIGKILL) && wait4(hog, NULL, 0, &usage) == hog);
	require(usage.ru_utime.tv_sec * SEC + usage.ru_utime.tv_usec * USEC > 100 * MSEC);
}
