// SPDX-License-Identifier: MIT
/* How late timers are, how often they wake their reader, and how long a wheel stays locked. */

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

#define SPREAD_TIMERS	10000
#define CROWD		1000000
#define PERIOD		(3 * MSEC)
#define TRACING		"/sys/kernel/tracing/"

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

/* A million timers on one tick, which is two levels up. Returns their deadline. */
static int64_t add_crowd(struct twheel *wheel, uint64_t stride)
{
	int64_t deadline = twheel_now(wheel) + 50 * SEC;
	struct twheel_op ops[1000];

	for (size_t done = 0; done < CROWD; done += COUNT(ops)) {
		for (size_t i = 0; i < COUNT(ops); i++)
			ops[i] = (struct twheel_op){
				.opcode = TWHEEL_OP_ADD,
				.flags = TWHEEL_ABSOLUTE,
				.key = (1 + done + i) * stride,
				.time_ns = deadline,
			};
		require(twheel_submit(wheel, ops, COUNT(ops)) == COUNT(ops));
	}
	return deadline;
}

/* The worst lateness of a periodic timer, from its tick, until just before the crowd is due. */
static double lateness_beside_cascades(const void *arg)
{
	struct twheel_options options = { .backend = (uintptr_t)arg };
	struct twheel_event event;
	struct twheel_stats stats;
	struct twheel *wheel;
	int64_t end, worst = 0;

	require(!twheel_open(&wheel, &options));
	end = add_crowd(wheel, 1) - 2 * PERIOD;
	require(!twheel_add_periodic(wheel, 0, PERIOD, PERIOD));
	do {
		int64_t late;

		require(twheel_wait(wheel, &event, 1, TWHEEL_FOREVER) == 1 && !event.key);
		late = twheel_now(wheel) - (event.deadline + MSEC - 1) / MSEC * MSEC;
		worst = late > worst ? late : worst;
	} while (event.deadline < end);
	require(!twheel_get_stats(wheel, &stats) && stats.moves >= CROWD);
	return (double)worst / MSEC;
}

/* Everything that could hold the lock for long: growth, listing, visits, cascades and a storm. */
static void exercise_lock(uint64_t stride)
{
	struct twheel_event events[1000];
	struct twheel_stats stats;
	struct twheel *wheel;
	int64_t deadline, next;
	int count;

	require(!twheel_open(&wheel, NULL));
	deadline = add_crowd(wheel, stride);
	require(twheel_next_deadline(wheel, &next) == 1 && !twheel_get_stats(wheel, &stats));
	for (size_t i = 1; i <= CROWD / 10; i++)
		require(twheel_add_at(wheel, i * stride, deadline + i * TWHEEL_USEC) == 1);
	for (size_t left = CROWD; left; left -= count) {
		count = twheel_wait(wheel, events, COUNT(events), TWHEEL_FOREVER);
		require(count > 0);
	}
	twheel_close(wheel);
}

static void set_tracing(const char *path, const char *value)
{
	FILE *file = fopen(path, "w");

	require(file && fputs(value, file) >= 0 && !fclose(file));
}

/* An hrtimer run is one hold of the lock. */
static double longest_hold(const void *stride)
{
	double longest = 0;
	char line[256];
	FILE *trace;

	set_tracing(TRACING "trace", "");
	set_tracing(TRACING "events/twheel/twheel_longest_hold/enable", "1");
	exercise_lock(*(const uint64_t *)stride);
	set_tracing(TRACING "events/twheel/twheel_longest_hold/enable", "0");

	trace = fopen(TRACING "trace", "r");
	while (fgets(line, sizeof(line), trace))
		if (strstr(line, " ns="))
			longest = atof(strstr(line, " ns=") + 4);
	require(longest);
	return longest;
}

void run_latency(void)
{
	static const uint64_t small = 1, wide = 0x9e3779b97f4a7c15;
	double value;

	for_each_facility(facility)
		if (wanted("lateness", SPREAD_TIMERS) && suits(facility, SPREAD_TIMERS, false) &&
		    facility->traits & (MAIN_WAY | KERNEL_PEER) &&
		    isolated(report_lateness, facility, &value))
			report("lateness-wake-ups", SPREAD_TIMERS, facility->name, value,
			       "wake-ups");

	if (wanted("cascade", CROWD) && (counted || full)) {
		if (!access("/dev/twheel", F_OK) &&
		    isolated(lateness_beside_cascades, NULL, &value))
			report("cascade", CROWD, "twheel", value, "ticks late");
		if (isolated(lateness_beside_cascades, (void *)TWHEEL_BACKEND_EMBEDDED, &value))
			report("cascade", CROWD, "embedded", value, "ticks late");
	}
	if (wanted("longest-hold", CROWD) && counted) {
		if (isolated(longest_hold, &small, &value))
			report("longest-hold", CROWD, "twheel", value, time_unit());
		if (isolated(longest_hold, &wide, &value))
			report("longest-hold", CROWD, "twheel-64", value, time_unit());
	}
}
