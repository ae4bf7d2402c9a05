// SPDX-License-Identifier: MIT
/* The instruments. */

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"
#include "simulation.h"

const char *time_unit(void)
{
	return counted ? "instructions" : "ns";
}

/* While a task waits in io_uring, the kernel counts the idle time apart, as a wait for I/O. */
static int64_t idle_ns(void)
{
	int64_t idle = atoll(find_line("/proc/timer_list", ".idle_sleeptime :"));

	return idle + atoll(find_line("/proc/timer_list", ".iowait_sleeptime:"));
}

/*
 * Counted, all the time that the one CPU has not been idle: interrupts and workers
 * too. That comes from a file that lists every hrtimer, so ask only when few are
 * pending. Natively, only this process's time.
 */
int64_t busy_ns(void)
{
	int64_t idle = counted ? idle_ns() : 0;
	struct timespec time;

	real_clock_gettime(counted ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &time);
	return ns_of(time) - idle;
}

/* What this process's cgroup is charged, for the kernel's memory too. */
int64_t memory_in_use(void)
{
	char path[600];

	snprintf(path, sizeof(path), "/sys/fs/cgroup%s/memory.current",
		 find_line("/proc/self/cgroup", "0::"));
	return atoll(find_line(path, ""));
}

/* A descriptor that reads as the number of system calls made since. They become slower. */
int count_syscalls(void)
{
	const char *id = find_line("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", "");
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = atoi(id),
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

void sleep_until(int64_t time)
{
	struct timespec until = timespec_of(time);

	if (simulation.on)
		simulation.now = time;
	else
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
