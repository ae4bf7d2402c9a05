// SPDX-License-Identifier: MIT
/* How late timers are on an idle machine, and how often they wake their reader. */

#include <sys/resource.h>

#include "bench.h"

#define SPREAD_TIMERS	10000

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

void run_latency(void)
{
	double value;

	for_each_facility(facility)
		if (wanted("lateness", SPREAD_TIMERS) && suits(facility, SPREAD_TIMERS, false) &&
		    facility->traits & (MAIN_WAY | KERNEL_PEER) &&
		    isolated(report_lateness, facility, &value))
			report("lateness-wake-ups", SPREAD_TIMERS, facility->name, value,
			       "wake-ups");
}
