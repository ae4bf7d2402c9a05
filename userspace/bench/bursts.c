// SPDX-License-Identifier: MIT
/* One kind of call at a time, back to back. What twheel puts off is in workloads.c. */

#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

/* No timer comes due, however slow the facility. */
#define TIMEOUT		(600 * SEC)
#define ROUND_GAP	(10 * SEC)
/* Fewer steps than this would mostly measure the instrument. */
#define LEAST_STEPS	10000

enum calls { ADD, RESET, CANCEL_ONLY, CANCEL_ADD };
enum deadlines { RISING, FALLING, RANDOM, IDENTICAL };

static const struct burst {
	const char *work;
	enum calls calls;
	enum deadlines deadlines;
	bool oldest_first;
} bursts[] = {
	{ "add", ADD, RISING, false },
	{ "add-falling", ADD, FALLING, false },
	{ "add-random", ADD, RANDOM, false },
	{ "add-identical", ADD, IDENTICAL, false },
	{ "reset", RESET, RISING, false },
	{ "reset-falling", RESET, FALLING, false },
	{ "reset-random", RESET, RANDOM, false },
	{ "reset-identical", RESET, IDENTICAL, false },
	{ "reset-oldest-first", RESET, RISING, true },
	{ "cancel", CANCEL_ONLY, RISING, false },
	{ "cancel-add", CANCEL_ADD, RISING, false },
};

/* The steps before @timed only prepare. The last @timers before @end name each timer once. */
static struct script {
	size_t timers;
	struct step *first, *timed, *end;
	size_t operations;
} script;

static int64_t delay_of(enum deadlines deadlines, size_t round, size_t position)
{
	int64_t progress = round * ROUND_GAP + ROUND_GAP / script.timers * position;

	switch (deadlines) {
	case RISING:
		return TIMEOUT + progress;
	case FALLING:
		return TIMEOUT - progress;
	case RANDOM:
		return TIMEOUT / 2 + drand48() * TIMEOUT;
	default:
		return TIMEOUT + round * ROUND_GAP;
	}
}

/* A step for each timer. */
static struct step *write_round(struct step *steps, const struct burst *burst, size_t round)
{
	for (size_t i = 0; i < script.timers; i++) {
		size_t other = burst->oldest_first ? i : lrand48() % (i + 1);

		steps[i].timer = steps[other].timer;
		steps[other].timer = i;
		steps[i].delay = delay_of(burst->deadlines, round, i);
	}
	return steps + script.timers;
}

static void write_script(const struct burst *burst, size_t timers)
{
	bool repeatable = burst->calls == RESET || burst->calls == CANCEL_ADD;
	size_t rounds = repeatable && timers < LEAST_STEPS ? LEAST_STEPS / timers : 1;

	srand48(1);
	script.timers = timers;
	script.operations = rounds * timers;
	script.first = allocate(timers + 2 * script.operations, sizeof(struct step));
	script.timed = burst->calls == ADD ? script.first : write_round(script.first, burst, 0);
	script.end = script.timed;
	for (size_t round = 1; round <= rounds; round++)
		script.end = write_round(script.end, burst, round);

	for (size_t i = script.operations; i--;) {
		if (burst->calls == CANCEL_ONLY)
			script.timed[i].delay = CANCEL;
		if (burst->calls != CANCEL_ADD)
			continue;
		script.timed[2 * i + 1] = script.timed[i];
		script.timed[2 * i] = (struct step){ script.timed[i].timer, CANCEL };
		script.end++;
	}
}

static void free_script(void)
{
	munmap(script.first, (script.timers + 2 * script.operations) * sizeof(struct step));
}

/* A facility may count from any time during the play, and have a coarse clock. */
static void check_last_steps(const struct facility *facility, int64_t start)
{
	bool cancels = script.end[-1].delay < 0;

	for (const struct step *step = script.end - 500; facility->left && step < script.end;
	     step++) {
		int64_t left = facility->left(step->timer);

		if (cancels)
			require(left == NOT_PENDING);
		else if (step->delay >= 0)
			require(now_ns() + left >= start + step->delay - 20 * MSEC &&
				left <= step->delay + 20 * MSEC);
	}
	require(!tally.count);
}

/* A peer's timers get their memory when they are made. twheel's get it on first use. */
static void use_once(const struct facility *facility)
{
	for (size_t done = 0; done < script.timers;) {
		struct step steps[1000];

		for (size_t i = 0; i < COUNT(steps); i++)
			steps[i] = (struct step){ done++, MSEC };
		facility->play(steps, steps + COUNT(steps), now_ns());
	}
	while (tally.count < script.timers)
		facility->collect(true);
	tally.count = 0;
}

static double time_burst(const void *arg)
{
	const struct facility *facility = arg;
	int64_t start, end;

	open_facility(facility, script.timers, 0);
	if (script.first == script.timed)
		use_once(facility);
	facility->play(script.first, script.timed, now_ns());
	start = now_ns();
	facility->play(script.timed, script.end, start);
	end = now_ns();
	check_last_steps(facility, start);
	return (double)(end - start) / script.operations;
}

static double time_creation(const void *arg)
{
	const struct facility *facility = arg;
	int64_t start = now_ns();

	open_facility(facility, script.timers, 0);
	facility->play(script.timed, script.end, now_ns());
	return (double)(now_ns() - start) / script.timers;
}

static double weigh_timers(const void *arg)
{
	const struct facility *facility = arg;
	int64_t before = memory_in_use();

	open_facility(facility, script.timers, 0);
	facility->play(script.timed, script.end, now_ns());
	return (double)(memory_in_use() - before) / script.timers;
}

static double count_calls(const void *arg)
{
	const struct facility *facility = arg;
	uint64_t calls;
	int counter;

	open_facility(facility, script.timers, 0);
	facility->play(script.first, script.timed, now_ns());
	counter = count_syscalls();
	facility->play(script.timed, script.end, now_ns());
	require(read(counter, &calls, sizeof(calls)) == sizeof(calls));
	return (double)(calls - 1) / script.operations;
}

static void run_burst(const char *work, const struct burst *burst, size_t timers,
		      measurement *measure, const char *unit)
{
	bool searches = burst->calls != ADD && !burst->oldest_first;
	bool only_main = burst->deadlines != RISING || (counted && timers >= 1000000);

	if (!wanted(work, timers))
		return;
	write_script(burst, timers);
	for_each_facility(facility)
		if (suits(facility, timers, searches) &&
		    (every_facility || !only_main || facility->traits & MAIN_WAY) &&
		    (every_facility || !burst->oldest_first ||
		     facility->traits & (MAIN_WAY | WALKS_LIST)))
			report_best(work, timers, facility->name, unit, measure, facility);
	free_script();
}

static double time_empty_ioctl(const void *arg)
{
	int fd = open("/dev/twheel", O_RDWR);
	int64_t start = now_ns();

	for (int i = 0; i < LEAST_STEPS; i++)
		require(ioctl(fd, _IO(TWHEEL_IOC_TYPE, 0xbf)) < 0);
	return (double)(now_ns() - start) / LEAST_STEPS;
}

static double weigh_empty_wheels(const void *arg)
{
	int64_t before = memory_in_use();
	struct twheel *wheel;

	for (int i = 0; i < 1000; i++)
		require(!twheel_open(&wheel, NULL));
	return (memory_in_use() - before) / 1000.0;
}

static const struct facility *threads_facility;

static void *reset_share(void *share)
{
	for (int round = 1; round <= 10; round++)
		threads_facility->play(share, (struct step *)share + script.timers / 2,
				       now_ns() + round * 2 * ROUND_GAP);
	return NULL;
}

/* The even keys and the odd ones, by one thread or by two. */
static double time_threads(const void *two)
{
	struct step *halves[] = { script.first, script.first + script.timers / 2 };
	pthread_t other;
	int64_t start;

	open_facility(threads_facility, script.timers, 0);
	threads_facility->play(script.first, script.timed, now_ns());
	for (size_t i = 0, used[2] = {}; i < script.timers; i++) {
		int half = script.timed[i].timer % 2;

		halves[half][used[half]++] = script.timed[i];
	}
	start = now_ns();
	if (two)
		require(!pthread_create(&other, NULL, reset_share, halves[1]));
	else
		reset_share(halves[1]);
	reset_share(halves[0]);
	if (two)
		pthread_join(other, NULL);
	return (now_ns() - start) / (10.0 * script.timers);
}

static const struct burst *burst_named(const char *work)
{
	const struct burst *burst = bursts;

	while (strcmp(burst->work, work))
		burst++;
	return burst;
}

static void run_threads(void)
{
	if (counted || !wanted("threads", 1000000))
		return;
	write_script(burst_named("reset"), 1000000);
	for_each_facility(facility) {
		if (strcmp(facility->name, access("/dev/twheel", F_OK) ? "embedded" : "twheel"))
			continue;
		threads_facility = facility;
		report_best("threads", 1000000, "one", "ns", time_threads, NULL);
		report_best("threads", 1000000, "two", "ns", time_threads, "two");
	}
	free_script();
}

void run_bursts(void)
{
	bool module = !access("/dev/twheel", F_OK);

	if (module && wanted("empty-ioctl", 1))
		report_best("empty-ioctl", 1, "twheel", time_unit(), time_empty_ioctl, NULL);
	run_burst("create-and-add", burst_named("add"), 10000, time_creation, time_unit());
	for (const struct burst *burst = bursts; burst < bursts + COUNT(bursts); burst++) {
		bool usual = burst->deadlines == RISING && !burst->oldest_first;

		run_burst(burst->work, burst, 1000, time_burst, time_unit());
		run_burst(burst->work, burst, 100000, time_burst, time_unit());
		if (usual || full)
			run_burst(burst->work, burst, 1000000, time_burst, time_unit());
		if (usual && full)
			run_burst(burst->work, burst, 10000000, time_burst, time_unit());
	}
	run_threads();

	/* These need root, and a cgroup to themselves. */
	if (!counted)
		return;
	run_burst("calls-per-add", burst_named("add"), 1000, count_calls, "system calls");
	run_burst("calls-per-reset", burst_named("reset"), 1000, count_calls, "system calls");
	run_burst("memory", burst_named("add"), 200000, weigh_timers, "bytes");
	if (wanted("memory-empty-wheel", 1))
		report_best("memory-empty-wheel", 1, "twheel", "bytes", weigh_empty_wheels, NULL);
}
