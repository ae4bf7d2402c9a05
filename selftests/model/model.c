// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <stdckdint.h>
#include <sys/param.h>

#include "model.h"
#include "random.h"

#define NO_TICK	INT64_MAX
#define NEEDS_PENDING	(TWHEEL_IF_PENDING | TWHEEL_IF_DEADLINE | TWHEEL_IF_NOT_DUE | \
			 TWHEEL_IF_TOKEN | TWHEEL_MOVE | TWHEEL_RENEW)

#define for_each_timer(timer, model) \
	for (struct model_timer *(timer) = (model)->timers; \
	     timer < (model)->timers + (model)->key_count; timer++)

/* Even timers have small keys, on both sides of the ends of blocks and pages. */
void model_init(struct model *model, const struct subject *subject,
		const struct twheel_settings *settings, int key_count)
{
	*model = (struct model){
		.subject = subject,
		.now = settings->start_ns,
		.tick_ns = settings->tick_ns,
		.max_timers = settings->max_timers,
		.key_count = key_count,
	};
	for (int i = 0; i < key_count; i++)
		model->timers[i].key = i % 2 ? UINT64_MAX / i : 248 + (unsigned int)i / 2 +
							       (i > 48) * 100000;
}

static int64_t sum(int64_t a, int64_t b)
{
	int64_t result;

	if (ckd_add(&result, a, b))
		return a < 0 ? INT64_MIN : TWHEEL_NEVER;
	return result > TWHEEL_TIME_MAX ? TWHEEL_NEVER : result;
}

static void arm(struct model *model, struct model_timer *timer, int64_t deadline,
		int64_t first_tick)
{
	timer->pending = true;
	timer->any_order = false;
	timer->deadline = deadline;
	timer->serial = ++model->serial;
	timer->tick = deadline / model->tick_ns + (deadline % model->tick_ns > 0);
	timer->tick = deadline == TWHEEL_NEVER ? NO_TICK : MAX(timer->tick, first_tick);
}

static uint32_t pending_count(struct model *model)
{
	uint32_t count = 0;

	for_each_timer(timer, model)
		count += timer->pending;
	return count;
}

static int expected_result(struct model *model, const struct model_timer *timer,
			   const struct twheel_op *op, int64_t deadline)
{
	if (!timer->pending && op->flags & NEEDS_PENDING)
		return -ENOENT;
	if (!timer->pending)
		return op->opcode == TWHEEL_OP_ADD && model->max_timers &&
		       pending_count(model) == model->max_timers ? -ENOSPC : 0;
	if (op->flags & TWHEEL_IF_ABSENT)
		return -EEXIST;
	if (op->flags & TWHEEL_IF_DEADLINE && sum(op->if_deadline, 0) != timer->deadline &&
	    (!timer->attempts || op->if_deadline < timer->first_read ||
	     op->if_deadline > timer->last_read))
		return -ESTALE;
	if (op->flags & TWHEEL_IF_TOKEN && (!timer->attempts || op->if_deadline != timer->token))
		return -ESTALE;
	if (op->flags & TWHEEL_RENEW && !timer->lease)
		return -EINVAL;
	if (op->flags & TWHEEL_RENEW && !timer->attempts)
		return -ESTALE;
	if (op->flags & TWHEEL_IF_NOT_DUE && timer->deadline <= model->now)
		return -ETIME;
	return op->flags & TWHEEL_IF_EARLIER && deadline >= timer->deadline ? -EALREADY : 1;
}

const char *model_apply(struct model *model, int index, struct twheel_op op)
{
	bool absolute = op.flags & TWHEEL_ABSOLUTE, by_cell = false, first_add;
	int64_t deadline = sum(op.time_ns, absolute ? 0 : model->now);
	struct model_timer *timer = &model->timers[index];
	int expected = expected_result(model, timer, &op, deadline);
	int64_t now_tick = model->now / model->tick_ns;

	op.key = timer->key;
	if (model->subject->apply(model->subject->self, &op, &by_cell) != expected)
		return "an add or a cancel gave the wrong result";
	if (expected < 0)
		return NULL;
	first_add = !timer->pending && !timer->cancelled;
	timer->cancelled |= timer->pending;
	timer->pending = false;
	if (op.opcode == TWHEEL_OP_CANCEL)
		return NULL;

	/* A cell that the wheel has not reached yet keeps its place in the past. */
	arm(model, timer, deadline, by_cell && model->subject->work ? 0 : now_tick);
	if (!absolute && op.time_ns <= 0)
		timer->tick = now_tick;
	timer->any_order = by_cell && !first_add;
	if (op.flags & TWHEEL_RENEW)
		return NULL;
	if (timer->attempts)
		timer->old_token = timer->token;
	timer->attempts = 0;
	if (!(op.flags & TWHEEL_MOVE)) {
		timer->period = op.period_ns;
		timer->lease = op.flags & TWHEEL_LEASE;
	}
	return NULL;
}

const char *model_advance(struct model *model, int64_t delta)
{
	delta = MIN(delta, TWHEEL_TIME_MAX - model->now);
	model->now += delta;
	return model->subject->advance(model->subject->self, delta) ? "an advance failed" : NULL;
}

static int64_t earliest_tick(struct model *model)
{
	int64_t earliest = NO_TICK;

	for_each_timer(timer, model)
		if (timer->pending)
			earliest = MIN(earliest, timer->tick);
	return earliest;
}

static struct model_timer *find_pending(struct model *model, uint64_t key)
{
	for_each_timer(timer, model)
		if (timer->pending && timer->key == key)
			return timer;
	return NULL;
}

static bool names_its_arming(const struct twheel_event *event, const struct model_timer *timer)
{
	if (event->attempt != timer->attempts + 1)
		return false;
	if (!timer->period)
		return !event->token && !event->flags;
	return event->flags == (timer->lease ? TWHEEL_EVENT_LEASE : TWHEEL_EVENT_PERIODIC) &&
	       (timer->attempts ? event->token == timer->token :
				  event->token && event->token != timer->old_token);
}

static const char *check_event(struct model *model, const struct twheel_event *event)
{
	struct model_timer *timer = find_pending(model, event->key);
	int64_t last_tick = model->now - model->now % model->tick_ns;
	uint64_t count = 1;

	if (!timer)
		return "an event came for a key that is not pending";
	if (timer->tick > model->now / model->tick_ns)
		return "an event came early";
	if (timer->tick != earliest_tick(model))
		return "an event overtook an earlier tick";
	for_each_timer(other, model)
		if (other->pending && other->tick == timer->tick && other->serial < timer->serial &&
		    !other->any_order && !timer->any_order)
			return "an event overtook one added before it";
	if (timer->period && !timer->lease && timer->deadline < last_tick)
		count += ((uint64_t)last_tick - timer->deadline) / timer->period;
	if (event->deadline != timer->deadline || event->count != count ||
	    !names_its_arming(event, timer))
		return "an event has the wrong contents";

	model->events++;
	timer->pending = false;
	timer->cancelled = false;
	if (!timer->period)
		return NULL;
	timer->first_read = MIN(timer->attempts ? timer->first_read : INT64_MAX, timer->deadline);
	timer->last_read = MAX(timer->attempts ? timer->last_read : INT64_MIN, timer->deadline);
	timer->token = event->token;
	timer->attempts++;
	arm(model, timer, sum(timer->lease ? model->now :
			      (int64_t)(timer->deadline + (count - 1) * timer->period),
			      timer->period), 0);
	return NULL;
}

const char *model_take(struct model *model, int max)
{
	struct twheel_event events[MODEL_KEYS];
	int count = model->subject->take(model->subject->self, events, max);
	const char *problem = count < 0 || count > max ? "a wait gave a bad count" : NULL;

	for (int i = 0; i < count && !problem; i++)
		problem = check_event(model, &events[i]);
	if (!problem && count < max && earliest_tick(model) <= model->now / model->tick_ns)
		return "a timer that is due gave no event";
	return problem;
}

static bool describes(const struct twheel_entry *entry, const struct model_timer *timer)
{
	return timer && entry->deadline == timer->deadline && entry->period_ns == timer->period &&
	       !!(entry->flags & TWHEEL_ENTRY_LEASE) == timer->lease &&
	       entry->attempts == timer->attempts;
}

static const char *check_query(struct model *model, const struct model_timer *timer)
{
	struct twheel_entry entry = { .key = timer->key };

	if (model->subject->query(model->subject->self, &entry) != timer->pending ||
	    (timer->pending && !describes(&entry, timer)))
		return "a query gave the wrong answer";
	return NULL;
}

static const char *check_list(struct model *model)
{
	struct twheel_entry entries[7];
	bool seen[MODEL_KEYS] = {};
	uint32_t total = 0;
	uint64_t cursor = 0;
	int count;

	while ((count = model->subject->list(model->subject->self, &cursor, entries, 7)) > 0) {
		for (total += count; count--;) {
			struct model_timer *timer = find_pending(model, entries[count].key);

			if (!describes(&entries[count], timer) || seen[timer - model->timers])
				return "a listing has a wrong entry";
			seen[timer - model->timers] = true;
		}
	}
	return count || total != pending_count(model) ? "a listing is incomplete" : NULL;
}

static int64_t next_due(struct model *model)
{
	int64_t tick = earliest_tick(model);

	return tick == NO_TICK ? TWHEEL_NEVER : MAX(tick * model->tick_ns, model->now);
}

static const char *check_next(struct model *model)
{
	int64_t time;
	int exact = model->subject->next(model->subject->self, &time);

	return (exact ? time == next_due(model) : time <= next_due(model)) ? NULL :
	       "the next deadline is wrong";
}

/* Step to just before each remaining one-shot timer's tick, and then onto it. */
const char *model_finish(struct model *model)
{
	const struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL };
	const char *problem = NULL;

	for_each_timer(timer, model)
		if (timer->period && !problem)
			problem = model_apply(model, timer - model->timers, cancel);
	while (!problem && next_due(model) <= TWHEEL_TIME_MAX)
		problem = model_advance(model, MAX(next_due(model) - model->now - 1, 0)) ?:
			  model_take(model, MODEL_KEYS) ?: model_advance(model, 1) ?:
			  model_take(model, MODEL_KEYS);
	return problem ?: check_list(model);
}

struct twheel_settings model_random_settings(uint32_t seed)
{
	static const struct twheel_settings geometries[] = {
		{ .slots = { 256, 64, 64, 64, 64 } }, { .slots = { 5, 3, 3, 3 } },
		{ .slots = { 2, 2, 2, 2, 2, 2, 2, 2 } }, { .slots = { 60, 60, 24 } },
		{ .slots = { 10, 60, 10 } }, { .slots = { 60 } }, { .slots = { 4096, 2, 4096 } },
	};
	static const int64_t ticks[] = { TWHEEL_TICK_MIN, 1000000, 33333333, TWHEEL_TICK_MAX };
	struct twheel_settings settings = geometries[seed % 7];
	struct random random = random_seeded(~seed);

	settings.clock = TWHEEL_CLOCK_MANUAL;
	settings.tick_ns = ticks[random_below(&random, 4)];
	settings.start_ns = random_magnitude(&random, 62);
	settings.flags = random_below(&random, 3) ? 0 : TWHEEL_NO_CELLS;
	settings.max_timers = random_below(&random, 5) ? 0 : 20;
	return settings;
}

/* Mostly near, so that timers meet; sometimes far, overdue or absurd. */
static int64_t random_delay(struct random *random, int64_t tick_ns, int bits)
{
	static const int64_t extremes[] = { INT64_MIN, -1, 0, 1, TWHEEL_TIME_MAX, INT64_MAX };
	int64_t ticks = random_magnitude(random, bits);

	if (!random_below(random, 40))
		return extremes[random_below(random, 6)];
	if (!random_below(random, 40))
		return random_magnitude(random, 62);
	return (random_below(random, 12) ? ticks : -ticks) * tick_ns +
	       (random_below(random, 2) ? 0 : (int64_t)random_below(random, tick_ns));
}

static struct twheel_op random_op(struct model *model, struct random *random, int index, int bits)
{
	static const uint16_t conditions[] = {
		/* A cancel can have the first four. */
		TWHEEL_IF_PENDING, TWHEEL_IF_DEADLINE, TWHEEL_IF_NOT_DUE, TWHEEL_IF_TOKEN,
		TWHEEL_IF_ABSENT, TWHEEL_IF_EARLIER, TWHEEL_IF_PENDING | TWHEEL_IF_EARLIER,
		TWHEEL_MOVE, TWHEEL_RENEW, TWHEEL_RENEW | TWHEEL_IF_TOKEN,
	};
	const struct model_timer *timer = &model->timers[index];
	const struct model_timer *other = &model->timers[random_below(random, model->key_count)];
	struct twheel_op op = { .opcode = random_below(random, 4) ? TWHEEL_OP_ADD :
								    TWHEEL_OP_CANCEL };

	if (!random_below(random, 4))
		op.flags = conditions[random_below(random, op.opcode == TWHEEL_OP_ADD ? 10 : 4)];
	if (op.flags & TWHEEL_IF_TOKEN)
		op.if_deadline = random_below(random, 3) ? timer->token : timer->old_token;
	if (op.flags & TWHEEL_IF_DEADLINE)
		op.if_deadline = random_below(random, 2) ? timer->last_read :
				 random_below(random, 2) ? timer->deadline : other->deadline;
	if (op.opcode == TWHEEL_OP_CANCEL)
		return op;

	op.time_ns = random_delay(random, model->tick_ns, bits);
	if (random_below(random, 2)) {
		op.flags |= TWHEEL_ABSOLUTE;
		op.time_ns =
			random_below(random, 2) ? other->deadline : sum(op.time_ns, model->now);
	}
	if (!random_below(random, 8) && !(op.flags & (TWHEEL_MOVE | TWHEEL_RENEW))) {
		op.period_ns = random_delay(random, model->tick_ns, bits);
		op.period_ns = MAX(op.period_ns, 1);
		op.flags |= random_below(random, 2) ? TWHEEL_LEASE : 0;
	}
	return op;
}

static const char *random_step(struct model *model, struct random *random, int bits)
{
	int index = random_below(random, model->key_count);
	int choice = random_below(random, 100);

	if (choice < 55)
		return model_apply(model, index, random_op(model, random, index, bits));
	if (choice < 70)
		return model_advance(model,
				     random_magnitude(random, MAX(bits - 3, 1)) * model->tick_ns +
					     random_below(random, 2) * model->tick_ns / 3);
	if (choice < 78)
		return model_take(model, 1 + random_below(random, MODEL_KEYS));
	if (choice < 92 && model->subject->work)
		return model->subject->work(model->subject->self, 1 + random_below(random, 8));
	if (choice < 96)
		return check_query(model, &model->timers[index]);
	return choice < 99 ? check_next(model) : check_list(model);
}

const char *model_run_random(struct model *model, uint32_t seed, int steps)
{
	struct random random = random_seeded(seed);
	int bits = 3 + random_below(&random, 14);
	const char *problem = NULL;

	while (steps-- && !problem)
		problem = random_step(model, &random, bits);
	return problem ?: model_finish(model) ?: model->events ? NULL : "the run had no events";
}
