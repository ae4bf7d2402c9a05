// SPDX-License-Identifier: GPL-2.0
/* The public API as the model's subject. */

#include <string.h>

#include "model.h"

struct library {
	struct twheel *wheel;
	bool cells;
	unsigned int calls;
};

/* Takes turns between the ways in, so that each meets what the others left. */
static int library_apply(void *self, const struct twheel_op *op, bool *by_cell)
{
	struct library *library = self;
	struct twheel_op copy = *op;

	*by_cell = library->cells && !op->period_ns &&
		   !(op->flags & ~(TWHEEL_ABSOLUTE | TWHEEL_IF_PENDING));
	if (++library->calls % 3 == 0)
		return twheel_submit(library->wheel, &copy, 1) == 1 ? copy.result : -1;
	if (library->calls % 3 == 1 || op->period_ns || op->flags & ~TWHEEL_ABSOLUTE)
		return twheel_apply(library->wheel, op);
	if (op->opcode == TWHEEL_OP_CANCEL)
		return twheel_cancel(library->wheel, op->key);
	return (op->flags ? twheel_add_at : twheel_add)(library->wheel, op->key, op->time_ns);
}

static struct twheel *wheel_of(void *self)
{
	return ((struct library *)self)->wheel;
}

static int library_advance(void *self, int64_t delta)
{
	return twheel_advance(wheel_of(self), delta);
}

static int library_take(void *self, struct twheel_event *events, int max)
{
	return twheel_wait(wheel_of(self), events, max, 0);
}

static int library_query(void *self, struct twheel_entry *entry)
{
	return twheel_query(wheel_of(self), entry->key, entry);
}

static int library_list(void *self, uint64_t *cursor, struct twheel_entry *entries, int max)
{
	return twheel_list(wheel_of(self), cursor, entries, max);
}

static int library_next(void *self, int64_t *time)
{
	return twheel_next_deadline(wheel_of(self), time) >= 0;
}

/* One random run on a new wheel. Returns NULL or what went wrong. */
const char *model_check_library(uint32_t backend, uint32_t seed, int steps)
{
	struct twheel_settings settings = model_random_settings(seed);
	struct twheel_options options = {
		.backend = backend,
		.clock = settings.clock,
		.flags = settings.flags,
		.max_timers = settings.max_timers,
		.tick_ns = settings.tick_ns,
		.start_ns = settings.start_ns,
	};
	struct library library = { .cells = !settings.flags };
	const struct subject subject = {
		&library, library_apply, library_advance, library_take, library_query, library_list,
		library_next, NULL,
	};
	const char *problem;
	struct model model;

	memcpy(options.slots, settings.slots, sizeof(options.slots));
	if (twheel_open(&library.wheel, &options) || twheel_backend(library.wheel) != (int)backend)
		return "the wheel did not open";
	model_init(&model, &subject, &settings, MODEL_KEYS);
	problem = model_run_random(&model, seed, steps);
	twheel_close(library.wheel);
	return problem;
}
