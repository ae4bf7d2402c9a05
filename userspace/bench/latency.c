// SPDX-License-Identifier: MIT
/* How late timers are on an idle machine, how often they wake their reader, and at what cost. */

#include <sys/resource.h>

#include "bench.h"

#define SPREAD_TIMERS	10000
#define WAKE_UPS	500

static int by_value(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

/* Timers fall at random over a second, and a blocked reader waits for them. */
static double report_lateness(const void *arg)
{
	struct step *steps = allocate(SPREAD_TIMERS, sizeof(*steps));
	int64_t *late = allocate(SPREAD_TIMERS, sizeof(*late));
	const struct facility *facility = arg;
	long slept;

	open_facility(facility, SPREAD_TIMERS, 0);
	tally.times = late;
	srand48(1);
	/* One at a time, so that all agree on the time from which a delay counts. */
	for (size_t i = 0; i < SPREAD_TIMERS; i++) {
		int64_t now = now_ns();

		steps[i] = (struct step){ i, SEC / 2 + drand48() * SEC };
		facility->play(&steps[i], &steps[i + 1], now);
		steps[i].delay += now;
	}
	slept = sleeps();
	while (tally.count < SPREAD_TIMERS)
		facility->collect(true);
	slept = sleeps() - slept;

	for (size_t i = 0; i < SPREAD_TIMERS; i++)
		late[i] -= steps[i].delay;
	qsort(late, SPREAD_TIMERS, sizeof(*late), by_value);
	report("lateness-least", SPREAD_TIMERS, facility->name, late[0] / 1e3, "us");
	report("lateness-median", SPREAD_TIMERS, facility->name, late[SPREAD_TIMERS / 2] / 1e3,
	       "us");
	report("lateness-99.9", SPREAD_TIMERS, facility->name,
	       late[SPREAD_TIMERS - SPREAD_TIMERS / 1000] / 1e3, "us");
	report("lateness-worst", SPREAD_TIMERS, facility->name, late[SPREAD_TIMERS - 1] / 1e3,
	       "us");
	return slept;
}

/* One timer at a time is started and slept for. It ends on a tick, so that all sleep as long. */
static double cost_of_sleeping(const void *arg)
{
	const struct facility *facility = arg;
	int64_t before;

	open_facility(facility, 1, 0);
	before = busy_ns();
	for (uint64_t round = 1; round <= WAKE_UPS; round++) {
		int64_t now = now_ns();
		const struct step step = { 0, 2 * MSEC - now % MSEC };

		facility->play(&step, &step + 1, now);
		while (tally.count < round)
			facility->collect(true);
	}
	return (double)(busy_ns() - before) / WAKE_UPS;
}

static bool takes_part(const struct facility *facility, const char *work, size_t timers)
{
	return wanted(work, timers) && suits(facility, timers, false) &&
	       facility->traits & (MAIN_WAY | KERNEL_PEER);
}

void run_latency(void)
{
	double value;

	for_each_facility(facility)
		if (takes_part(facility, "lateness", SPREAD_TIMERS) &&
		    isolated(report_lateness, facility, &value))
			report("lateness-wake-ups", SPREAD_TIMERS, facility->name, value,
			       "wake-ups");
	for_each_facility(facility)
		if (takes_part(facility, "sleep", 1) &&
		    isolated(cost_of_sleeping, facility, &value))
			report("sleep", 1, facility->name, value, time_unit());
}
