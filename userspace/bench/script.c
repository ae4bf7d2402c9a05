// SPDX-License-Identifier: MIT

#include "script.h"
#include "simulation.h"

/* Address space only: what is not written is never touched. */
#define MAX_STEPS	8000000
#define MAX_TURNS	100000
#define MAX_TIMERS	1000000

void script_begin(struct script *script, int64_t turn_ns)
{
	srand48(1);
	*script = (struct script){
		.turn_ns = turn_ns,
		.turn_ends = calloc(MAX_TURNS, sizeof(*script->turn_ends)),
		.steps = calloc(MAX_STEPS, sizeof(*script->steps)),
		.deadlines = calloc(MAX_TIMERS, sizeof(*script->deadlines)),
		.expiries = calloc(MAX_TIMERS, sizeof(*script->expiries)),
	};
	require(script->turn_ends && script->steps && script->deadlines && script->expiries);
}

/* Take note if a timer has expired by now. Returns whether it is still pending. */
static bool settle(struct script *script, size_t timer)
{
	int64_t *deadline = &script->deadlines[timer];

	if (*deadline && *deadline < script_now(script)) {
		script->expiries[timer]++;
		*deadline = 0;
	}
	return *deadline;
}

/* Workloads keep steps well away from their timers' deadlines, so that all facilities agree. */
void script_step(struct script *script, size_t timer, int64_t delay)
{
	require(script->step_count < MAX_STEPS && timer < MAX_TIMERS);
	settle(script, timer);
	script->deadlines[timer] = delay < 0 ? 0 : script_now(script) + delay;
	if (delay >= 0 && delay != script->only_delay)
		script->only_delay = script->step_count ? 0 : delay;
	if (timer >= script->timers)
		script->timers = timer + 1;
	script->steps[script->step_count++] = (struct step){ timer, delay };
}

/* Returns whether the new turn is before @end. */
bool script_next_turn(struct script *script, int64_t end)
{
	require(script->turn < MAX_TURNS);
	script->turn_ends[script->turn++] = script->step_count;
	return script_now(script) < end;
}

/* Renumber the timers at random, so that no facility gets to walk its memory in order. */
static void scramble(struct script *script)
{
	size_t *numbers = calloc(script->timers, sizeof(*numbers));

	require(numbers);
	for (size_t timer = 0; timer < script->timers; timer++) {
		size_t other = lrand48() % (timer + 1);

		numbers[timer] = numbers[other];
		numbers[other] = timer;
	}
	for (size_t i = 0; i < script->step_count; i++)
		script->steps[i].timer = numbers[script->steps[i].timer];
	for (size_t timer = 0; timer < script->timers; timer++) {
		script->expected.count += script->expiries[timer];
		script->expected.sum += script->expiries[timer] * numbers[timer];
	}
	free(numbers);
}

/* Let time pass until @end, then cancel what is left. */
void script_finish(struct script *script, int64_t end)
{
	while (script_now(script) < end)
		script_next_turn(script, end);
	for (size_t timer = 0; timer < script->timers; timer++)
		if (settle(script, timer))
			script_step(script, timer, CANCEL);
	script_next_turn(script, end);
	scramble(script);
}

void script_free(struct script *script)
{
	free(script->turn_ends);
	free(script->steps);
	free(script->deadlines);
	free(script->expiries);
}

static void check_expiries(const struct script *script, const struct facility *facility)
{
	if (facility != &no_facility &&
	    (tally.count != script->expected.count || tally.sum != script->expected.sum))
		errx(1, "%s gave %llu expiries, and not the %llu expected", facility->name,
		     (unsigned long long)tally.count, (unsigned long long)script->expected.count);
}

/* Play it on an open facility, check the expiries, and return all the CPU time that it took. */
double script_play(const struct script *script, const struct facility *facility)
{
	const struct step *step = script->steps;
	int64_t before = busy_ns(), now = now_ns();

	tally = (struct tally){};
	for (size_t turn = 0; turn < script->turn; turn++, now += script->turn_ns) {
		const struct step *end = script->steps + script->turn_ends[turn];

		sleep_until(now);
		facility->collect(false);
		facility->play(step, end, now);
		step = end;
	}
	/* In real time a slow facility may be behind. In simulated time it has no excuse. */
	if (simulation.on)
		check_expiries(script, facility);
	/* Long enough for twheel to visit what was cancelled last, and for no peer to be busy. */
	sleep_until(now + (counted || simulation.on ? 61 * SEC : 0));
	facility->collect(false);
	check_expiries(script, facility);
	return busy_ns() - before;
}
