// SPDX-License-Identifier: MIT
/*
 * A sender that paces a few flows. Every timer expires, alone on its tick, so each costs a
 * whole step of the loop: find the next deadline, advance to it, take the event, add again.
 */

#include "bench.h"
#include "simulation.h"

#define FLOWS		8
#define STEPS		100000
#define FINE_TICK	(10 * USEC)
/* A flow's gaps, in ticks. */
#define LEAST_GAP	10
#define MOST_GAP	100

/* A flow's timer expires, @after the one before, and is started again by @step. */
static struct beat {
	int64_t after;
	struct step step;
} beats[STEPS];

static struct step starts[FLOWS];

/* Give a flow a tick that no other has. The deadline is in mid-tick, clear of any rounding. */
static struct step schedule(int64_t *due, size_t flow, int64_t now)
{
	int64_t tick;
	bool taken;

	do {
		tick = now + LEAST_GAP + lrand48() % (MOST_GAP - LEAST_GAP + 1);
		taken = false;
		for (size_t other = 0; other < FLOWS; other++)
			taken |= due[other] == tick;
	} while (taken);
	due[flow] = tick;
	return (struct step){ flow, (tick - now) * FINE_TICK - FINE_TICK / 2 };
}

static void write_beats(void)
{
	int64_t due[FLOWS] = {}, now = 0;

	srand48(1);
	for (size_t flow = 0; flow < FLOWS; flow++)
		starts[flow] = schedule(due, flow, now);
	for (struct beat *beat = beats; beat < beats + STEPS; beat++) {
		size_t next = 0;

		for (size_t flow = 1; flow < FLOWS; flow++)
			if (due[flow] < due[next])
				next = flow;
		beat->after = (due[next] - now) * FINE_TICK;
		now = due[next];
		beat->step = schedule(due, next, now);
	}
}

/* Each step must end on the expected tick, with the expected timer and no other. */
static double play_beats(const void *arg)
{
	const struct facility *facility = arg;
	bool checked = facility != &no_facility;
	int64_t before;

	facility->play(starts, starts + FLOWS, simulation.now);
	before = busy_ns();
	for (const struct beat *beat = beats; beat < beats + STEPS; beat++) {
		tally = (struct tally){};
		simulation.wake_at = simulation.now + beat->after;
		facility->collect(true);
		require(simulation.now == simulation.wake_at);
		require(!checked || (tally.count == 1 && tally.sum == beat->step.timer));
		facility->play(&beat->step, &beat->step + 1, simulation.now);
	}
	return (double)(busy_ns() - before) / STEPS;
}

static double measure(const void *facility)
{
	simulate_time(FINE_TICK);
	open_facility(facility, FLOWS, 0);
	return best_when_warm(play_beats, facility);
}

void run_pacing(void)
{
	double loop_alone, cost;

	if (!wanted("pacing", FLOWS))
		return;
	write_beats();
	require(isolated(measure, &no_facility, &loop_alone));
	for_each_facility(facility)
		if (facility->traits & PACES && suits(facility, FLOWS, false) &&
		    isolated(measure, facility, &cost))
			report("pacing", FLOWS, facility->name, cost - loop_alone, time_unit());
}
