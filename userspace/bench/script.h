/* SPDX-License-Identifier: MIT */
/* A workload's script: steps, in the turns of an event loop, with the expiries they must give. */
#ifndef BENCH_SCRIPT_H
#define BENCH_SCRIPT_H

#include "bench.h"

/**
 * struct script - written turn by turn
 * @turn_ns: The time between turns.
 * @turn: The number of the turn being written; in the end, how many there are.
 * @turn_ends: For each turn, the index of the step after its last.
 * @steps: All turns' steps.
 * @step_count: How many.
 * @only_delay: The delay of every add, or 0 if they differ.
 * @deadlines: Of each timer, from the script's start; 0 if it is not pending.
 * @expiries: How often each timer must expire.
 * @timers: One more than the highest timer used.
 * @expected: The expiries that playing it must give.
 */
struct script {
	int64_t turn_ns;
	size_t turn;
	size_t *turn_ends;
	struct step *steps;
	size_t step_count;
	int64_t only_delay;
	int64_t *deadlines;
	unsigned int *expiries;
	size_t timers;
	struct tally expected;
};

void script_begin(struct script *script, int64_t turn_ns);
void script_step(struct script *script, size_t timer, int64_t delay);
bool script_next_turn(struct script *script, int64_t end);
void script_finish(struct script *script, int64_t end);
void script_free(struct script *script);
double script_play(const struct script *script, const struct facility *facility);

static inline int64_t script_now(const struct script *script)
{
	return script->turn * script->turn_ns;
}

#endif /* BENCH_SCRIPT_H */
