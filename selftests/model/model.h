/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a wheel on the manual clock must do, said naively: an array of timers that
 * is searched for each answer. It shares no code with the engine.
 *
 * Each model_*() call does one thing to the subject and to the model, and returns
 * NULL or how they differed.
 */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include <twheel.h>

#define MODEL_KEYS	96

/* The wheel under test. */
struct subject {
	void *self;
	/* Sets @by_cell if that may have been the way. */
	int (*apply)(void *self, const struct twheel_op *op, bool *by_cell);
	int (*advance)(void *self, int64_t delta);
	int (*take)(void *self, struct twheel_event *events, int max);
	int (*query)(void *self, struct twheel_entry *entry);
	int (*list)(void *self, uint64_t *cursor, struct twheel_entry *entries, int max);
	/* Returns 0 if @time is only a lower bound. */
	int (*next)(void *self, int64_t *time);
	/* Optional: some of the work that is waiting. Returns what is broken, or NULL. */
	const char *(*work)(void *self, int budget);
};

struct model_timer {
	uint64_t key;
	bool pending;
	bool lease;
	bool any_order;
	/* A cancel may have left the key's old place in the wheel. */
	bool cancelled;
	int64_t deadline;
	int64_t period;
	/* The least and the greatest deadline that this arming has delivered. */
	int64_t first_read;
	int64_t last_read;
	uint32_t attempts;
	/* Known from the first event on. */
	uint32_t token;
	uint32_t old_token;
	int64_t tick;
	uint64_t serial;
};

struct model {
	const struct subject *subject;
	int64_t now;
	int64_t tick_ns;
	uint32_t max_timers;
	uint64_t serial;
	uint64_t events;
	int key_count;
	struct model_timer timers[MODEL_KEYS];
};

void model_init(struct model *model, const struct subject *subject,
		const struct twheel_settings *settings, int key_count);
const char *model_apply(struct model *model, int index, struct twheel_op op);
const char *model_advance(struct model *model, int64_t delta);
const char *model_take(struct model *model, int max);
const char *model_finish(struct model *model);

struct twheel_settings model_random_settings(uint32_t seed);
const char *model_run_random(struct model *model, uint32_t seed, int steps);

/* library.c */
const char *model_check_library(uint32_t backend, uint32_t seed, int steps);

#endif /* TEST_MODEL_H */
