// SPDX-License-Identifier: MIT
/* Whole workloads, with every cascade, visit, interrupt and expiry that they cause. */

#include <math.h>

#include "script.h"
#include "simulation.h"

#define TIMEOUT		(30 * SEC)

/* Added, cascaded, expired and read. */
static void life(struct script *script, size_t timers)
{
	script_begin(script, 100 * MSEC);
	for (size_t timer = 0; timer < timers; timer++)
		script_step(script, timer, 60 * SEC + drand48() * SEC);
	script_finish(script, 64 * SEC);
}

/* The worst case for cells: the one reset that they make cheap leaves a visit to pay for. */
static void life_with_one_reset(struct script *script, size_t timers)
{
	script_begin(script, 100 * MSEC);
	for (int round = 0; round < 2; round++) {
		for (size_t timer = 0; timer < timers; timer++)
			script_step(script, timer, TIMEOUT + drand48() * SEC);
		while (script_next_turn(script, (round + 1) * 10 * SEC))
			;
	}
	script_finish(script, 44 * SEC);
}

/* Each key is re-armed ten times a second, for two minutes. */
static void rearm(struct script *script, size_t timers, int64_t (*delay)(size_t round))
{
	script_begin(script, 100 * MSEC);
	do {
		for (size_t timer = 0; timer < timers; timer++)
			script_step(script, timer, delay(script->turn + timer));
	} while (script_next_turn(script, 120 * SEC));
	script_finish(script, 0);
}

static int64_t steady_delay(size_t round)
{
	return TIMEOUT;
}

static int64_t alternating_delay(size_t round)
{
	return round % 2 ? 5 * SEC : 60 * SEC;
}

static int64_t jittered_delay(size_t round)
{
	return TIMEOUT * (0.9 + 0.2 * drand48());
}

static void rearm_steady(struct script *script, size_t timers)
{
	rearm(script, timers, steady_delay);
}

static void rearm_alternating(struct script *script, size_t timers)
{
	rearm(script, timers, alternating_delay);
}

static void rearm_jittered(struct script *script, size_t timers)
{
	rearm(script, timers, jittered_delay);
}

/*
 * Connections arrive over 10 s. Each sends a keep-alive every 20 s, and between them
 * they send 20,000 messages a second, by Zipf's law. One in a hundred falls silent.
 */
static void idle_connections(struct script *script, size_t connections)
{
	const size_t per_turn = connections / 1000;

	script_begin(script, 10 * MSEC);
	do {
		size_t first = script->turn % 2000 * per_turn;
		size_t arrived = script->turn < 1000 ? first + per_turn : connections;

		for (size_t i = first; i < first + per_turn && i < connections; i++)
			if (script->turn < 1000 || i % 100 != 99)
				script_step(script, i, TIMEOUT);
		for (int message = 0; message < 200; message++) {
			size_t i = (size_t)pow(arrived + 1, drand48()) - 1;

			if (i % 100 != 99)
				script_step(script, i, TIMEOUT);
		}
	} while (script_next_turn(script, 75 * SEC));
	script_finish(script, 0);
}

#define REQUEST_TIMEOUT_MS	200
/* A response this near to its timeout would race it, so it comes a little sooner or later. */
#define RACE_MS			10
#define CALENDAR_MS		256

/* Requests arrive at 50,000 a second. Each takes the slot that was last freed as its key. */
static void requests(struct script *script, size_t count, double median_ms, double p75_ms)
{
	const double sigma = log(p75_ms / median_ms) / 0.6745;
	/* Lists of slots, linked by their number plus one: by the turn that frees them, or free. */
	size_t *next = calloc(count + 1, sizeof(*next)), ending[CALENDAR_MS] = {}, spare = 0;
	size_t made = 0, slots = 0, busy = 0;
	double arrival_ms = 0;

	script_begin(script, MSEC);
	do {
		size_t *today = &ending[script->turn % CALENDAR_MS], slot;

		for (; (slot = *today); busy--) {
			if (script->deadlines[slot - 1] > script_now(script))
				script_step(script, slot - 1, CANCEL);
			*today = next[slot];
			next[slot] = spare;
			spare = slot;
		}
		for (; made < count && arrival_ms <= script->turn; made++, busy++) {
			double normal = sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
			double ms = median_ms * exp(sigma * normal);
			size_t turns = ms >= REQUEST_TIMEOUT_MS ? REQUEST_TIMEOUT_MS + RACE_MS :
						fmin(ms + 1, REQUEST_TIMEOUT_MS - RACE_MS);
			size_t *then = &ending[(script->turn + turns) % CALENDAR_MS];

			slot = spare ?: ++slots;
			spare = next[slot];
			next[slot] = *then;
			*then = slot;
			script_step(script, slot - 1, REQUEST_TIMEOUT_MS * MSEC);
			arrival_ms -= log(1 - drand48()) / 50;
		}
		script_next_turn(script, 0);
	} while (busy);
	script_finish(script, 0);
	free(next);
}

static void fast_requests(struct script *script, size_t count)
{
	requests(script, count, 20, 60);
}

static void slow_requests(struct script *script, size_t count)
{
	requests(script, count, 200, 400);
}

/* The rate and the TTLs are from Twitter's cache statistics (twitter/cache-trace, CC-BY 4.0). */
static void cache_sets(struct script *script, size_t sets, int64_t (*ttl)(void))
{
	for (size_t done = 0; done < sets; script_next_turn(script, 0))
		for (; done < sets && (int64_t)done * SEC / 9020 <= script_now(script); done++)
			script_step(script, done, ttl());
}

static int64_t cluster15_ttl(void)
{
	return 30 * SEC;
}

static int64_t cluster4_ttl(void)
{
	static const struct {
		int percent, seconds;
	} ttls[] = {
		{ 39, 60 }, { 24, 300 }, { 13, 3600 }, { 12, 600 }, { 9, 14400 }, { 3, 86400 }
	};
	int i = 0;

	for (int draw = lrand48() % 100; draw >= ttls[i].percent; i++)
		draw -= ttls[i].percent;
	return ttls[i].seconds * SEC;
}

static void cache_cluster15(struct script *script, size_t sets)
{
	script_begin(script, 10 * MSEC);
	cache_sets(script, sets, cluster15_ttl);
	script_finish(script, script_now(script) + 31 * SEC);
}

/* What would live for an hour or more is deleted after ten minutes. */
static void cache_cluster4(struct script *script, size_t sets)
{
	script_begin(script, 100 * MSEC);
	cache_sets(script, sets, cluster4_ttl);
	script_finish(script, script_now(script) + 601 * SEC);
}

enum workload_flag {
	SEARCHES	= 0x01,	/* as for suits() */
	WIDE_KEYS	= 0x02,
	PER_TIMER	= 0x04,	/* and not per step */
	COLD		= 0x08,	/* in a new process, with the making of the timers */
	FEW_WAYS	= 0x10,	/* too long to run on every facility by default */
};

static const struct workload {
	const char *work;
	size_t size;
	void (*write)(struct script *script, size_t size);
	unsigned int flags;
} workloads[] = {
	{ "life", 100000, life, PER_TIMER },
	{ "life", 1000000, life, PER_TIMER },
	{ "life-cold", 100000, life, PER_TIMER | COLD },
	{ "life-cold", 1000000, life, PER_TIMER | COLD | FEW_WAYS },
	{ "life-one-reset", 100000, life_with_one_reset, PER_TIMER },
	{ "life-one-reset", 1000000, life_with_one_reset, PER_TIMER | FEW_WAYS },
	{ "rearm-steady", 200, rearm_steady, 0 },
	{ "rearm-alternating", 200, rearm_alternating, 0 },
	{ "rearm-jittered", 200, rearm_jittered, 0 },
	{ "idle-connections", 100000, idle_connections, SEARCHES },
	{ "idle-connections", 1000000, idle_connections, SEARCHES | FEW_WAYS },
	{ "requests-fast", 100000, fast_requests, SEARCHES | PER_TIMER },
	{ "requests-slow", 100000, slow_requests, SEARCHES | PER_TIMER },
	{ "cache-cluster15", 100000, cache_cluster15, WIDE_KEYS | PER_TIMER },
	{ "cache-cluster4", 100000, cache_cluster4, WIDE_KEYS | PER_TIMER },
};

static struct script script;

static double play(const void *facility)
{
	return script_play(&script, facility);
}

static double cost_in_real_time(const void *facility)
{
	open_facility(facility, script.timers, script.only_delay);
	return play(facility);
}

/* Whatever memory a facility gives back after the rehearsal, it pays to get again. */
static double cost_when_warm(const void *facility)
{
	simulate_time(0);
	open_facility(facility, script.timers, script.only_delay);
	return best_when_warm(play, facility);
}

static double cost_when_cold(const void *facility)
{
	int64_t before = busy_ns();

	simulate_time(0);
	open_facility(facility, script.timers, script.only_delay);
	play(facility);
	return busy_ns() - before;
}

static bool find_cost(const struct workload *workload, const struct facility *facility,
		      bool simulated, double *cost)
{
	if (!simulated)
		return isolated(cost_in_real_time, facility, cost);
	if (workload->flags & COLD)
		return best_isolated(cost_when_cold, facility, cost);
	return isolated(cost_when_warm, facility, cost);
}

static bool takes_part(const struct workload *workload, const struct facility *facility,
		       bool simulated)
{
	if (!suits(facility, script.timers, workload->flags & SEARCHES))
		return false;
	if (workload->flags & WIDE_KEYS && facility->traits & SMALL_KEYS)
		return false;
	/* The kernel's timers know only the real clock. */
	if (simulated && facility->traits & KERNEL_PEER)
		return false;
	if (every_facility)
		return true;
	if (workload->flags & FEW_WAYS)
		return facility->traits & MAIN_WAY;
	return simulated || !(facility->traits & BURSTS_ONLY);
}

static void run_workload(const struct workload *workload, const char *suffix, bool simulated)
{
	double loop_alone, cost;
	size_t operations;
	char work[64];

	snprintf(work, sizeof(work), "%s%s", workload->work, suffix);
	if (!wanted(work, workload->size))
		return;
	workload->write(&script, workload->size);
	operations = workload->flags & PER_TIMER ? workload->size : script.step_count;
	require(find_cost(workload, &no_facility, simulated, &loop_alone));
	for_each_facility(facility)
		if (takes_part(workload, facility, simulated) &&
		    find_cost(workload, facility, simulated, &cost))
			report(work, workload->size, facility->name,
			       (cost - loop_alone) / operations, time_unit());
	script_free(&script);
}

/*
 * The counted VM skips idle time, so it runs on the real clock, with every interrupt. A
 * million there would only repeat the figure, since counting cannot see the cache. Natively
 * the real clock makes for hours in all.
 */
void run_workloads(void)
{
	for (const struct workload *each = workloads; each < workloads + COUNT(workloads); each++) {
		bool real_time_too = each->size < 1000000 && !(each->flags & COLD);

		if (!counted)
			run_workload(each, "", true);
		if (real_time_too && (counted || full))
			run_workload(each, counted ? "" : "-real-time", false);
	}
}
