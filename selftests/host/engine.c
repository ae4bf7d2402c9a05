// SPDX-License-Identifier: GPL-2.0
/* The core against the model. It is built twice, the second time with tiny chunks. */

#include "util.h"
#undef ARRAY_SIZE

#include "core/inspect.h"
#include "core/sweep.h"
#include "model.h"
#include "rig.h"

#define ADD_AT(its_key, deadline) \
	((struct twheel_op){ .opcode = TWHEEL_OP_ADD, .flags = TWHEEL_ABSOLUTE, .key = its_key, \
			     .time_ns = deadline })
#define CANCEL(its_key)	((struct twheel_op){ .opcode = TWHEEL_OP_CANCEL, .key = its_key })

static struct model model;
static struct random chaos;

/* Now and then no page can be had. That must change nothing, nor fail a plain replacement. */
static int apply_short_of_memory(const struct twheel_op *op)
{
	bool replaces = tw_driver_query(&rig.engine, &(struct twheel_entry){ op->key }, 0);
	int result;

	rig.pages_left = random_below(&chaos, 3);
	result = rig_ioctl(*op);
	rig.pages_left = LONG_MAX;
	return result != -ENOMEM || (replaces && !op->period_ns) ? result : rig_ioctl(*op);
}

static int subject_apply(void *self, const struct twheel_op *op, bool *by_cell)
{
	int result = TW_ASK_ENGINE;

	if (op->opcode == TWHEEL_OP_CANCEL && !op->flags)
		result = rig_cancel(op->key);
	else if (op->flags == TWHEEL_ABSOLUTE && !op->period_ns)
		result = rig_add_at(op->key, op->time_ns);
	*by_cell = result != TW_ASK_ENGINE;
	if (*by_cell)
		return result;
	return random_below(&chaos, 16) ? rig_ioctl(*op) : apply_short_of_memory(op);
}

static int subject_advance(void *self, int64_t delta)
{
	rig_set_time(rig.engine.now + delta);
	return 0;
}

static int subject_take(void *self, struct twheel_event *events, int max)
{
	/* Only what must be done, so that open slots stay half cascaded. */
	while (rig.engine.ready_count < max && tw_engine_behind(&rig.engine))
		tw_engine_run(&rig.engine, 1);
	return rig_take(events, max);
}

static int subject_query(void *self, struct twheel_entry *entry)
{
	tw_drain(&rig.engine);
	return tw_engine_query(&rig.engine, entry, 0);
}

static int subject_list(void *self, uint64_t *cursor, struct twheel_entry *entries, int max)
{
	int count = 0;

	tw_drain(&rig.engine);
	while (!count && *cursor != TWHEEL_LIST_END)
		count = tw_engine_list(&rig.engine, cursor, entries, max, 0);
	return count;
}

/* A small budget leaves a sweep half done. */
static int subject_next(void *self, int64_t *time)
{
	if (random_below(&chaos, 2))
		return tw_driver_next(&rig.engine, time, 0);
	tw_drain(&rig.engine);
	return tw_engine_next_due(&rig.engine, time, 1);
}

static void sweep_one_chunk(void)
{
	u32 position = random_below(&chaos, 2) * random_below(&chaos, rig.engine.wheel.pool.queues);

	if (!tw_sweep_in_progress(&rig.engine))
		tw_sweep_begin(&rig.engine, tw_wheel_next_queue(&rig.engine.wheel, &position) ?:
					    &rig.engine.ready);
	tw_sweep_continue(&rig.engine, 1);
}

static const char *run_within(int budget)
{
	const struct tw_engine *engine = &rig.engine;
	u64 before = engine->moves + engine->expiries;

	tw_engine_run(&rig.engine, budget);
	if (engine->moves + engine->expiries - before >= budget + TW_CHUNK_ENTRIES)
		return "a run went over its budget";
	return rig_check();
}

static const char *subject_work(void *self, int budget)
{
	switch (random_below(&chaos, 16)) {
	case 0:
		tw_driver_begin_tidying(&rig.engine);
		return rig_check();
	case 1 ... 3:
		tw_driver_reclaim(&rig.engine, budget);
		return rig_check();
	case 4 ... 7:
		sweep_one_chunk();
		return rig_check();
	default:
		return run_within(budget);
	}
}

static void open_with_model(struct twheel_settings settings, int key_count, uint32_t seed)
{
	static const struct subject subject = {
		NULL, subject_apply, subject_advance, subject_take, subject_query, subject_list,
		subject_next, subject_work,
	};

	chaos = random_seeded(seed);
	rig_open(settings);
	model_init(&model, &subject, &rig.engine.settings, key_count);
}

TEST(random_runs_match_the_model)
{
	for (uint32_t seed = 1; seed <= 700; seed++) {
		const char *problem;

		open_with_model(model_random_settings(seed), seed % 3 ? MODEL_KEYS : 8, seed);
		problem = model_run_random(&model, seed, 2000) ?: rig_check();
		rig_close();
		ASSERT_EQ(NULL, problem)
			TH_LOG("seed %u: %s", seed, problem);
	}
}

enum { ADD_FAR, ADD_NEAR, ADD_OVERDUE, PUSH_BACK, CANCEL_FIRST, TICK, JUMP, WORK, SWEEP, MOVES };

#define SEQUENCE_LENGTH	5

/* Deadlines are fixed ticks, so timers added at different times meet from different levels. */
static const char *play(int move, int step)
{
	static const int ticks[] = {
		[ADD_FAR] = 13, [ADD_NEAR] = 8, [ADD_OVERDUE] = 0, [PUSH_BACK] = 9,
	};

	switch (move) {
	case TICK:
	case JUMP:
		return model_advance(&model, move == TICK ? MS : 4 * MS);
	case WORK:
		return run_within(1);
	case SWEEP:
		sweep_one_chunk();
		return rig_check();
	case CANCEL_FIRST:
		return model_apply(&model, 0, CANCEL(0));
	default:
		return model_apply(&model, move == PUSH_BACK ? 0 : step,
				   ADD_AT(0, ticks[move] * MS));
	}
}

/* The model's last key is added first, often enough to leave stale entries before it. */
static const char *play_sequence(int sequence)
{
	const char *problem = NULL;

	for (int i = 0; i < 3 && !problem; i++)
		problem = model_apply(&model, SEQUENCE_LENGTH, (struct twheel_op){
			.opcode = TWHEEL_OP_ADD, .time_ns = 13 * MS - model.now });
	for (int step = 0; step < SEQUENCE_LENGTH && !problem; step++, sequence /= MOVES)
		problem = play(sequence % MOVES, step);
	return problem ?: model_finish(&model);
}

TEST(every_short_sequence_on_tiny_wheels)
{
	static const struct twheel_settings tiny[] = {
		{ .slots = { 2, 2, 2 } }, { .slots = { 3, 2 }, .start_ns = MS },
	};
	int sequences = 1;

	for (int step = 0; step < SEQUENCE_LENGTH; step++)
		sequences *= MOVES;
	for (int n = 0; n < sequences * ARRAY_SIZE(tiny); n++) {
		const char *problem;

		open_with_model(tiny[n / sequences], SEQUENCE_LENGTH + 1, n);
		problem = play_sequence(n);
		rig_close();
		ASSERT_EQ(NULL, problem)
			TH_LOG("sequence %d: %s", n, problem);
	}
}

TEST(cancel_in_a_half_cascaded_slot)
{
	struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL, .flags = TWHEEL_IF_PENDING };
	const struct tw_level *levels = rig.engine.wheel.levels;

	open_with_model((struct twheel_settings){}, 90, 1);
	for (int i = 0; i < 90; i++)
		REQUIRE(!model_apply(&model, i, ADD_AT(0, 1000 * MS)));
	REQUIRE(!model_advance(&model, 600 * MS));
	REQUIRE(!run_within(40));
	ASSERT_LT(10, levels[0].entries);
	ASSERT_LT(10, levels[1].entries);
	for (int i = 5; i < 85; i++)
		REQUIRE(!model_apply(&model, i, cancel));
	REQUIRE(!model_finish(&model));
	ASSERT_EQ(10, model.events);
	rig_close();
}

/* Fill the pool from one slot, then spread that over every queue with no page to be had. */
TEST(the_reserve_covers_the_worst_spread)
{
	struct twheel_event event;
	u32 count = 0, expired = 0;

	rig_open((struct twheel_settings){ .slots = { 64, 8, 8 } });
	while (count < 1000)
		REQUIRE_EQ(0, rig_ioctl(ADD_AT(count++, 2 * MS)));
	rig.pages_left = 0;
	while (!rig_ioctl(ADD_AT(count, 2 * MS)))
		count++;
	for (u32 key = 0; key < count; key++)
		REQUIRE_EQ(1, rig_add_at(key, (key % 64 + 3) * MS << key / 64 * 3 % 30));
	for (s64 next; tw_driver_next(&rig.engine, &next, 0) && next != TWHEEL_NEVER;) {
		ASSERT_EQ(0, tw_driver_advance(&rig.engine, next - rig.engine.now));
		ASSERT_EQ(NULL, rig_check());
		while (rig_take(&event, 1))
			expired++;
	}
	ASSERT_EQ(count, expired);
	rig_close();
}

TEST(replacing_needs_no_memory)
{
	u32 count = 0;

	rig_open((struct twheel_settings){ .flags = TWHEEL_NO_CELLS });
	rig.pages_left = 40;
	while (!rig_ioctl(ADD_AT(count, HOUR)))
		count++;
	ASSERT_LT(100, count);
	for (u32 i = 0; i < 20 * count; i++)
		REQUIRE_EQ(1, rig_ioctl(ADD_AT(i * 7 % count, i % 5 ? HOUR + i * SEC : 0)));
	ASSERT_EQ(NULL, rig_check());
	rig_close();
}

/* As if 2^27 adds had come in between. */
TEST(a_serial_that_comes_round_gives_one_event)
{
	struct twheel_event events[4];

	for (int n = 0; n < 4; n++) {
		struct twheel_op add = ADD_AT(n % 2 ? LARGE : 1, n / 2 * SEC);

		rig_open((struct twheel_settings){});
		ASSERT_EQ(0, rig_ioctl(add));
		rig.engine.serial -= TW_SERIAL_STEP;
		ASSERT_EQ(1, rig_ioctl(add));
		ASSERT_EQ(0, rig_ioctl(ADD_AT(2, add.time_ns)));
		ASSERT_EQ(0, tw_driver_advance(&rig.engine, SEC));
		ASSERT_EQ(2, rig_take(events, 4));
		ASSERT_EQ(2, events[1].key);
		ASSERT_EQ(0, rig.engine.timers);
		ASSERT_EQ(NULL, rig_check());
		rig_close();
	}
}

static void sweep_as_another_caller(void)
{
	rig.before_allocating = NULL;
	tw_reclaim_on_shortage(&rig.engine);
	tw_driver_reclaim(&rig.engine, UINT_MAX);
}

TEST(a_replacement_uses_the_room_that_another_caller_has_swept)
{
	u32 count = 0;

	rig_open((struct twheel_settings){ .flags = TWHEEL_NO_CELLS });
	rig.pages_left = 20;
	while (!rig_ioctl(ADD_AT(count, HOUR)))
		count++;
	for (u32 i = 0; i < count; i++) {
		rig.before_allocating = sweep_as_another_caller;
		ASSERT_EQ(1, rig_ioctl(ADD_AT(i, 2 * HOUR)));
	}
	rig_close();
}

/* While memory is not known to be short, an add asks for room for a whole window of the log. */
TEST(a_replacement_tries_again_once_another_caller_has_found_memory_short)
{
	rig_open((struct twheel_settings){});
	ASSERT_EQ(0, rig_ioctl(ADD_AT(0, HOUR)));
	rig.pages_left = 0;
	rig.engine.log.window = TWHEEL_LOG_SLOTS;
	rig.before_allocating = sweep_as_another_caller;
	ASSERT_EQ(1, rig_ioctl(ADD_AT(0, 2 * HOUR)));
	ASSERT_TRUE(!rig.before_allocating);
	rig_close();
}

/* The pool is made to look as if it ended after its first block. */
TEST(cancelled_large_keys_do_not_count_against_the_pool)
{
	rig_open((struct twheel_settings){});
	for (u32 i = 0; i < TW_BLOCK_TIMERS; i++)
		REQUIRE_EQ(0, rig_ioctl(ADD_AT(LARGE + i, HOUR)));
	rig.engine.store.pool_gap = TW_BLOCKS_END;
	ASSERT_EQ(1, rig_cancel(LARGE));
	ASSERT_EQ(0, rig_ioctl(ADD_AT(2 * LARGE, HOUR)));
	ASSERT_EQ(-ENOSPC, rig_ioctl(ADD_AT(2 * LARGE + 1, HOUR)));
	rig_close();
}

#define WALL_KEYS	200

static const char *check_wall_events(s64 *deadlines)
{
	s64 last_tick = rig.clock / MS * MS, previous = 0;
	struct twheel_event event;

	while (rig_take(&event, 1)) {
		if (event.deadline != deadlines[event.key] || event.deadline > last_tick)
			return "an event came early, or twice";
		if ((event.deadline + MS - 1) / MS < previous)
			return "an event overtook an earlier tick";
		previous = (event.deadline + MS - 1) / MS;
		deadlines[event.key] = TWHEEL_NEVER;
	}
	for (int key = 0; key < WALL_KEYS; key++)
		if (deadlines[key] <= last_tick)
			return "a timer that is due gave no event";
	return rig_check();
}

static const char *step_the_wall_clock(s64 *deadlines, int bits)
{
	s64 next, earliest = TWHEEL_NEVER;

	for (int i = random_below(&chaos, 20); i--;) {
		u64 key = random_below(&chaos, WALL_KEYS);

		deadlines[key] = rig.clock + 1 + random_magnitude(&chaos, bits);
		if (rig_add_at(key, deadlines[key]) == TW_ASK_ENGINE)
			rig_ioctl(ADD_AT(key, deadlines[key]));
	}
	for (int key = 0; key < WALL_KEYS; key++)
		earliest = MIN(earliest, deadlines[key]);
	if (!random_below(&chaos, 4) && earliest != TWHEEL_NEVER &&
	    (!tw_driver_next(&rig.engine, &next, 0) || next != (earliest + MS - 1) / MS * MS))
		return "the next deadline is wrong";

	rig.clock += (random_below(&chaos, 3) ? 1 : -2) * (s64)random_magnitude(&chaos, bits);
	rig.clock = clamp(rig.clock, 0, TWHEEL_TIME_MAX / 2);
	return check_wall_events(deadlines);
}

TEST(the_wall_clock_steps_both_ways)
{
	for (uint32_t seed = 1; seed <= 120; seed++) {
		struct twheel_settings settings = { .clock = TWHEEL_CLOCK_REALTIME };
		const char *problem = NULL;
		s64 deadlines[WALL_KEYS];

		memcpy(settings.slots, model_random_settings(seed).slots, sizeof(settings.slots));
		for (int key = 0; key < WALL_KEYS; key++)
			deadlines[key] = TWHEEL_NEVER;
		chaos = random_seeded(seed);
		rig_open(settings);
		rig.clock = 1800000000 * SEC;
		for (int step = 0; step < 200 && !problem; step++)
			problem = step_the_wall_clock(deadlines, 21 + seed % 40);
		rig_close();
		ASSERT_EQ(NULL, problem)
			TH_LOG("seed %u: %s", seed, problem);
	}
}

/* The key that has @hash, for someone who has learnt the secret. */
static u64 key_with_hash(u64 secret, u64 hash)
{
	u64 inverse = secret;

	for (int i = 0; i < 6; i++)
		inverse *= 2 - secret * inverse;
	return swab64(swab64(hash) * inverse) * inverse;
}

static int depth_of(u32 id)
{
	const struct twheel_node *node;
	int left, right;

	if (!id)
		return 0;
	node = tw_index_node(&rig.engine.store.index, id);
	left = depth_of(node->child[0]);
	right = depth_of(node->child[1]);
	return 1 + MAX(left, right);
}

TEST(keys_chosen_to_collide_stay_shallow)
{
	const struct tw_index *index = &rig.engine.store.index;
	const u64 count = 100000;

	rig_open((struct twheel_settings){});
	for (u64 i = 1; i <= count; i++) {
		u64 key = key_with_hash(index->secret, i << 40);

		REQUIRE_EQ(i << 40, tw_hash(key, index->secret));
		REQUIRE_EQ(0, rig_ioctl(ADD_AT(key, HOUR)));
	}
	ASSERT_GT(depth_of(*tw_index_bucket(index, 0)), 17);
	ASSERT_LE(depth_of(*tw_index_bucket(index, 0)), 64);
	for (u64 i = 1; i <= count; i++)
		REQUIRE_EQ(1, rig_ioctl(CANCEL(key_with_hash(index->secret, i << 40))));
	ASSERT_EQ(0, index->count);
	rig_close();
}

TEST(the_index_shrinks_around_the_keys_that_stay)
{
	rig_open((struct twheel_settings){});
	for (int round = 0; round < 2; round++) {
		for (u64 i = 0; i < 50000; i++)
			REQUIRE_EQ(round && i % 97 == 0, rig_ioctl(ADD_AT(LARGE + i, HOUR)));
		for (u64 i = 0; i < 50000; i++)
			if (i % 97)
				REQUIRE_EQ(1, rig_cancel(LARGE + i));
		rig_reclaim_all();
		ASSERT_EQ(2 * (50000 / 97 + 1), rig.engine.store.index.size);
		ASSERT_EQ(NULL, rig_check());
		for (u64 i = 0; i < 50000; i++)
			REQUIRE_EQ(i % 97 ? TW_ASK_ENGINE : 1, rig_add_at(LARGE + i, 2 * HOUR));
	}
	rig_close();
}

TEST_HARNESS_MAIN
