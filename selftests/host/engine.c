// SPDX-License-Identifier: GPL-2.0
/*
 * The core against the model. Driving it directly reaches what no clock can be
 * made to: a cursor that lags, and slots that are half drained.
 */

#include "util.h"
#undef ARRAY_SIZE

#include "cell.h"
#include "core/engine.h"
#include "core/settings.h"
#include "model.h"

#define MAX_PAGES	4096

struct rig {
	struct tw_engine engine;
	struct twheel handle;
	struct subject subject;
	struct model model;
	void *pages[MAX_PAGES];
	int page_count;
};

static struct tw_engine *engine_of(void *self)
{
	return &((struct rig *)self)->engine;
}

static int engine_apply(struct rig *rig, struct twheel_op op)
{
	while (!tw_engine_apply(&rig->engine, &op, 1, 0)) {
		void *page = aligned_alloc(TW_PAGE_SIZE, TW_PAGE_SIZE);

		rig->pages[rig->page_count++] = memset(page, 0, TW_PAGE_SIZE);
		tw_engine_give_page(&rig->engine, page);
	}
	return op.result;
}

static int rig_apply(void *self, const struct twheel_op *op, bool *by_cell)
{
	struct rig *rig = self;
	int result = TW_ASK_ENGINE;

	if (op->opcode == TWHEEL_OP_CANCEL && !op->flags)
		result = tw_cell_cancel(&rig->handle, op->key);
	else if (op->flags == TWHEEL_ABSOLUTE && !op->period_ns)
		result = tw_cell_add_at(&rig->handle, op->key, op->time_ns, TWHEEL_CELL_OPEN);
	*by_cell = result != TW_ASK_ENGINE;
	return *by_cell ? result : engine_apply(rig, *op);
}

static int rig_advance(void *self, int64_t delta)
{
	return tw_engine_advance(engine_of(self), delta);
}

static int rig_take(void *self, struct twheel_event *events, int max)
{
	struct tw_engine *engine = engine_of(self);
	int count;

	/* Only what must be done, so that open slots stay half drained. */
	while (engine->ready_count < max && tw_engine_behind(engine))
		tw_engine_run(engine, 1);
	count = tw_engine_peek(engine, events, max, 0);
	tw_engine_consume(engine, count);
	return count;
}

static int rig_query(void *self, struct twheel_entry *entry)
{
	return tw_engine_query(engine_of(self), entry, 0);
}

static int rig_list(void *self, uint64_t *cursor, struct twheel_entry *entries, int max)
{
	int count = 0;

	while (!count && *cursor != TWHEEL_LIST_END)
		count = tw_engine_list(engine_of(self), cursor, entries, max, 0);
	return count;
}

static int rig_next(void *self, int64_t *time)
{
	return tw_engine_next_due(engine_of(self), time, 0);
}

static const char *check_level(const struct tw_wheel *wheel, const struct tw_level *level)
{
	const struct tw_entry *entry;
	u64 first = TW_NO_TICK;
	u32 entries = 0, slots = 0;

	for (u32 i = 0; (i = find_next_bit(level->occupied, level->ring, i)) < level->ring; i++) {
		slots += list_empty(&level->slots[i]);
		list_for_each_entry(entry, &level->slots[i], link) {
			if (entry->level != level->number ||
			    entry->tick / level->width % level->ring != i)
				return "an entry is in the wrong slot";
			first = MIN(first, entry->tick / level->width * level->width);
			entries++;
		}
	}
	if (slots || entries != level->entries || first != level->first)
		return "a level's summary is wrong";
	if (entries && (first < wheel->cursor || first < wheel->earliest ||
			first - MIN(first, level->number ? level->width : 0) < wheel->next_work))
		return "the wheel would sleep through a slot";
	return NULL;
}

static const char *rig_work(void *self, int budget)
{
	struct tw_engine *engine = engine_of(self);
	u64 before = engine->moves + engine->expiries + engine->visits;
	const char *problem = NULL;

	for (unsigned int i = 0; i < engine->wheel.level_count && !problem; i++)
		problem = check_level(&engine->wheel, &engine->wheel.levels[i]);
	tw_engine_run(engine, budget);
	if (engine->moves + engine->expiries + engine->visits - before > budget)
		return "a run went over its budget";
	return problem;
}

static void rig_open(struct rig *rig, struct twheel_settings settings, int key_count)
{
	static struct twheel_cell cells[1 << 17];

	settings.direct_keys = ARRAY_SIZE(cells);
	settings.clock = TWHEEL_CLOCK_MANUAL;
	if (tw_settings_complete(&settings) ||
	    tw_engine_init(&rig->engine, &settings, 0, 0x9e3779b97f4a7c15))
		abort();
	rig->engine.store.flat_cells = cells;
	rig->handle.cells = cells;
	rig->handle.add_keys = settings.flags ? 0 : ARRAY_SIZE(cells);
	rig->handle.cancel_keys = settings.max_timers ? 0 : rig->handle.add_keys;
	rig->subject = (struct subject){
		rig, rig_apply, rig_advance, rig_take, rig_query, rig_list, rig_next, rig_work,
	};
	model_init(&rig->model, &rig->subject, &settings, key_count);
	for (int i = 0; i < key_count; i += 2)
		cells[rig->model.timers[i].key].word = 0;
}

static void rig_close(struct rig *rig)
{
	tw_engine_destroy(&rig->engine);
	while (rig->page_count)
		free(rig->pages[--rig->page_count]);
}

static struct rig rig;

TEST(random_runs_match_the_model)
{
	for (uint32_t seed = 1; seed <= 700; seed++) {
		const char *problem;

		rig_open(&rig, model_random_settings(seed), seed % 3 ? MODEL_KEYS : 8);
		problem = model_run_random(&rig.model, seed, 2000);
		rig_close(&rig);
		ASSERT_EQ(NULL, problem)
			TH_LOG("seed %u: %s", seed, problem);
	}
}

enum { ADD_FAR, ADD_NEAR, ADD_OVERDUE, PUSH_BACK, CANCEL_FIRST, TICK, JUMP, WORK, MOVES };

#define SEQUENCE_LENGTH	6

/* Deadlines are fixed ticks, so timers added at different times meet from different levels. */
static const char *play(struct model *model, int move, int step)
{
	struct twheel_op op = { .opcode = TWHEEL_OP_ADD, .flags = TWHEEL_ABSOLUTE };

	switch (move) {
	case TICK:
	case JUMP:
		return model_advance(model, move == TICK ? MS : 4 * MS);
	case WORK:
		return rig_work(&rig, 1);
	case CANCEL_FIRST:
		return model_apply(model, 0, (struct twheel_op){ .opcode = TWHEEL_OP_CANCEL });
	default:
		op.time_ns = ((int[]){ 13, 8, 0, 9 })[move] * MS;
		return model_apply(model, move == PUSH_BACK ? 0 : step, op);
	}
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
		struct twheel_settings settings = tiny[n / sequences];
		const char *problem = NULL;

		settings.tick_ns = MS;
		rig_open(&rig, settings, SEQUENCE_LENGTH);
		for (int step = 0, rest = n; step < SEQUENCE_LENGTH && !problem;
		     step++, rest /= MOVES)
			problem = play(&rig.model, rest % MOVES, step);
		problem = problem ?: model_finish(&rig.model);
		rig_close(&rig);
		ASSERT_EQ(NULL, problem)
			TH_LOG("sequence %d: %s", n, problem);
	}
}

TEST(cancel_in_a_half_drained_slot)
{
	struct twheel_op add = { .opcode = TWHEEL_OP_ADD, .time_ns = 1000 * MS };
	struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL, .flags = TWHEEL_IF_PENDING };

	rig_open(&rig, (struct twheel_settings){}, 10);
	for (int i = 0; i < 10; i++)
		REQUIRE(!model_apply(&rig.model, i, add));
	REQUIRE(!model_advance(&rig.model, 600 * MS));
	REQUIRE(!rig_work(&rig, 5));
	ASSERT_EQ(5, rig.engine.wheel.levels[0].entries);
	ASSERT_EQ(5, rig.engine.wheel.levels[1].entries);
	for (int i = 3; i < 7; i++)
		REQUIRE(!model_apply(&rig.model, i, cancel));
	REQUIRE(!model_finish(&rig.model));
	ASSERT_EQ(6, rig.model.events);
	rig_close(&rig);
}

static int protect_cell(int protection)
{
	uintptr_t page = (uintptr_t)&rig.handle.cells[248] & -getpagesize();

	return mprotect((void *)page, 1, protection);
}

static void visit_during_the_swap(int signal)
{
	protect_cell(PROT_READ | PROT_WRITE);
	tw_engine_advance(&rig.engine, 10 * MS);
	tw_engine_run(&rig.engine, 10);
}

/*
 * A writer reads its cell, and its swap faults. Meanwhile the wheel files the timer for
 * later, and puts back the very same word. Then the swap is made.
 */
TEST(a_stale_earlier_swap_fails)
{
	u64 word;

	rig_open(&rig, (struct twheel_settings){}, 1);
	engine_apply(&rig,
		     (struct twheel_op){ .opcode = TWHEEL_OP_ADD, .key = 248, .time_ns = 10 * MS });
	ASSERT_EQ(1, tw_cell_add_at(&rig.handle, 248, 90 * MS, TWHEEL_CELL_OPEN));
	word = rig.handle.cells[248].word;

	signal(SIGSEGV, visit_during_the_swap);
	ASSERT_EQ(0, protect_cell(PROT_READ));
	ASSERT_EQ(TW_ASK_ENGINE, tw_cell_add_at(&rig.handle, 248, 20 * MS, TWHEEL_CELL_OPEN));
	ASSERT_EQ(1, rig.engine.visits);
	ASSERT_EQ(word, rig.handle.cells[248].word);
	rig_close(&rig);
}

/* The key that has @hash, for someone who has learnt the secret. */
static u64 key_with_hash(const struct tw_map *map, u64 hash)
{
	u64 inverse = map->secret;

	for (int i = 0; i < 6; i++)
		inverse *= 2 - map->secret * inverse;
	hash = (hash ^ hash >> 32) * inverse;
	hash = (hash ^ hash >> 32) * inverse;
	return hash ^ hash >> 32;
}

static int depth_of(const struct tw_map_node *node)
{
	int left = node ? depth_of(node->child[0]) : -1,
	    right = node ? depth_of(node->child[1]) : -1;

	return 1 + MAX(left, right);
}

TEST(keys_chosen_to_collide_stay_shallow)
{
	const struct tw_map *map = &rig.engine.store.map;
	struct twheel_op add = { .opcode = TWHEEL_OP_ADD, .time_ns = HOUR };
	struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL };
	const u64 count = 100000;

	rig_open(&rig, (struct twheel_settings){}, 0);
	for (u64 i = 1; i <= count; i++) {
		add.key = key_with_hash(map, i << 40);
		REQUIRE_EQ(i << 40, tw_map_hash(map, add.key));
		REQUIRE_EQ(0, engine_apply(&rig, add));
	}
	ASSERT_GT(depth_of(*tw_map_bucket(map, 0)), 17);
	ASSERT_LE(depth_of(*tw_map_bucket(map, 0)), 64);
	for (u64 i = 1; i <= count; i++) {
		cancel.key = key_with_hash(map, i << 40);
		REQUIRE_EQ(1, engine_apply(&rig, cancel));
	}
	ASSERT_EQ(0, map->count);
	rig_close(&rig);
}

TEST_HARNESS_MAIN
