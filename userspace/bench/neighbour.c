// SPDX-License-Identifier: MIT
/* How long one user's wheels, all due together, hold up another user's real-time process. */

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "crowd.h"

#define WHEELS		4000
#define TIMERS_EACH	256
#define NEIGHBOUR_UID	1000
#define MEMORY_CAP	"/sys/module/twheel/parameters/max_user_mb"
/* The sleeper watches for this long on each side of the deadline, to see the cascades too. */
#define WATCH		SEC

static char usual_cap[32];

static void restore_cap(void)
{
	write_file(MEMORY_CAP, usual_cap);
}

/* To all of the machine's memory: the load must not depend on how small the default is. */
static void raise_cap(void)
{
	const char *usual = find_line(MEMORY_CAP, "");
	char cap[32];

	require(usual);
	snprintf(usual_cap, sizeof(usual_cap), "%s", usual);
	snprintf(cap, sizeof(cap), "%lld",
		 (long long)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20);
	write_file(MEMORY_CAP, cap);
}

/* It succeeds only if all was in place before the watch began, and every timer expired. */
static void be_neighbour(int64_t deadline)
{
	static struct crowd crowds[WHEELS];

	require(allow(RLIMIT_NOFILE, WHEELS) && !setuid(NEIGHBOUR_UID));
	for (struct crowd *crowd = crowds; crowd < crowds + WHEELS; crowd++) {
		*crowd = (struct crowd){ NULL, TIMERS_EACH, 1, deadline };
		must(twheel_open(&crowd->wheel, NULL));
		crowd_add(crowd);
	}
	require(now_ns() < deadline - WATCH);
	sleep_until(deadline + WATCH);
	for (struct crowd *crowd = crowds; crowd < crowds + WHEELS; crowd++)
		crowd_take(crowd);
}

/* Each sleep ends just after a tick, when the wheels' work has begun. */
static int64_t worst_sleep(int64_t start, int64_t end)
{
	int64_t worst = 0;

	for (int64_t time = start + MSEC / 10; time < end; time += MSEC) {
		int64_t late;

		sleep_until(time);
		late = now_ns() - time;
		worst = late > worst ? late : worst;
	}
	return worst;
}

static double measure(const void *arg)
{
	/* In the middle of a slot of the second level, so that cascades and expiry are apart. */
	int64_t deadline = round_down(now_ns() + 20 * SEC, 256 * MSEC) + 100 * MSEC, worst;
	pid_t neighbour = fork();
	int status;

	require(neighbour >= 0);
	if (!neighbour) {
		be_neighbour(deadline);
		_exit(0);
	}
	set_priority(99);
	worst = worst_sleep(deadline - WATCH, deadline + WATCH);
	require(waitpid(neighbour, &status, 0) == neighbour);
	return status ? -1 : (double)worst / USEC;
}

void run_neighbour(void)
{
	double late;

	if (!counted || !wanted("late-many-wheels", WHEELS) || !facility_wanted("twheel"))
		return;
	raise_cap();
	require(isolated(measure, NULL, &late));
	restore_cap();
	if (late < 0)
		errx(1, "the load of %d wheels failed, so there is no figure for it", WHEELS);
	report("late-many-wheels", WHEELS, "twheel", late, "us");
}
