// SPDX-License-Identifier: MIT
/* The longest time for which a wheel stays locked, in all that could grow with its size. */

#include <math.h>
#include <unistd.h>

#include "crowd.h"

#define TRACE		"/sys/kernel/tracing/trace"
#define TRACE_HOLDS	"/sys/kernel/tracing/events/twheel/twheel_longest_hold/enable"
/* Two levels up. */
#define NEAR		(50 * SEC)
/* Never reached. */
#define FAR		(86400 * SEC)

/* A wheel has a minute to give memory back. The processor wakes, so deferrable work runs. */
static void await_release(void)
{
	for (int second = 0; second < 65; second++)
		sleep(1);
}

/* Growth, listing, visits, cascades, a storm of expiries, and the release of its memory. */
static void storm(const struct crowd *crowd)
{
	struct twheel_stats stats;
	int64_t next;

	crowd_add(crowd);
	require(twheel_next_deadline(crowd->wheel, &next) == 1);
	must(twheel_get_stats(crowd->wheel, &stats));
	for (size_t i = 1; i <= crowd->size / 10; i++)
		require(twheel_add_at(crowd->wheel, i * crowd->stride,
				      crowd->deadline + i * USEC) == 1);
	crowd_take(crowd);
	await_release();
}

/* Moving earlier leaves the wheel with an old filing of each timer to get rid of. */
static void single_adds(const struct crowd *crowd)
{
	struct crowd part = *crowd;

	crowd_add_singly(crowd);
	part.size /= 10;
	crowd_move(&part, crowd->deadline - NEAR / 2);
	crowd_take(&part);
}

/* The wheel has not seen these cancels, and statistics make it look. */
static void cancels(const struct crowd *crowd)
{
	struct twheel_stats stats;

	crowd_add(crowd);
	crowd_cancel(crowd);
	must(twheel_get_stats(crowd->wheel, &stats));
}

/* Here nothing makes it look. */
static void release(const struct crowd *crowd)
{
	crowd_add(crowd);
	crowd_cancel(crowd);
	await_release();
}

/**
 * struct exercise - one use of a wheel with a crowd
 * @work: For the results.
 * @run: Does it.
 * @delay: Until the crowd is due.
 * @memory_work: If set, the name under which to report the memory still held at the end.
 *	That shows whether the holds included giving it back.
 */
static const struct exercise {
	const char *work;
	void (*run)(const struct crowd *crowd);
	int64_t delay;
	const char *memory_work;
} exercises[] = {
	{ "longest-hold", storm, NEAR, "memory-after-expiry" },
	{ "longest-hold-single-adds", single_adds, NEAR, NULL },
	{ "longest-hold-cancels", cancels, FAR, NULL },
	{ "longest-hold-release", release, FAR, "memory-after-cancels" },
};

struct trial {
	const struct exercise *exercise;
	const char *name;
	uint64_t stride;
};

static double longest_traced(void)
{
	FILE *trace = fopen(TRACE, "r");
	double longest = 0;
	char line[256];

	require(trace);
	while (fgets(line, sizeof(line), trace)) {
		const char *field = strstr(line, " ns=");

		if (field)
			longest = fmax(longest, atof(field + strlen(" ns=")));
	}
	fclose(trace);
	require(longest);
	return longest;
}

/* An hrtimer run is one hold of the lock. */
static double longest_hold(const void *arg)
{
	const struct trial *trial = arg;
	const struct exercise *exercise = trial->exercise;
	struct crowd crowd = { NULL, CROWD, trial->stride, now_ns() + exercise->delay };
	int64_t memory;

	write_file(TRACE, "");
	write_file(TRACE_HOLDS, "1");
	memory = memory_in_use();
	must(twheel_open(&crowd.wheel, NULL));
	exercise->run(&crowd);
	if (exercise->memory_work)
		report(exercise->memory_work, CROWD, trial->name, memory_in_use() - memory,
		       "bytes");
	twheel_close(crowd.wheel);
	write_file(TRACE_HOLDS, "0");
	return longest_traced();
}

static void run_exercise(const struct exercise *exercise, const char *name, uint64_t stride)
{
	struct trial trial = { exercise, name, stride };

	if (facility_wanted(name))
		report_best(exercise->work, CROWD, name, time_unit(), longest_hold, &trial);
}

void run_holds(void)
{
	for (const struct exercise *each = exercises; each < exercises + COUNT(exercises); each++) {
		if (!counted || !(wanted(each->work, CROWD) ||
				  (each->memory_work && wanted(each->memory_work, CROWD))))
			continue;
		run_exercise(each, "twheel", 1);
		run_exercise(each, "twheel-64", SCATTER);
	}
}
