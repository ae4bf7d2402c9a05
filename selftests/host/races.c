// SPDX-License-Identifier: GPL-2.0
/*
 * The races of the cell protocol, in the real code. One side runs an instruction at a
 * time, and the other side's whole move is made after each instruction in turn.
 */

#include "stepping.h"
#undef ARRAY_SIZE

#include "rig.h"

#define KEY		300
/* A key in another block, whose timer keeps the log open. */
#define ANCHOR		5000
#define DUE		(20 * MS)
/* The result of a call that has not been made. */
#define NOT_YET		(-100)

static int result;

static bool race(void (*stepped)(void), void (*other)(void), long steps)
{
	result = NOT_YET;
	return interleave(stepped, other, steps);
}

static int ioctl_add(u64 key, s64 deadline)
{
	return rig_ioctl((struct twheel_op){ .opcode = TWHEEL_OP_ADD, .flags = TWHEEL_ABSOLUTE,
					     .key = key, .time_ns = deadline });
}

static int ioctl_cancel(u64 key)
{
	return rig_ioctl((struct twheel_op){ .opcode = TWHEEL_OP_CANCEL, .key = key });
}

/* The wheel has a page for KEY, whose cell has never been used. */
static void open_rig(void)
{
	rig_open((struct twheel_settings){});
	ioctl_add(ANCHOR, HOUR);
	ioctl_add(KEY + 1, HOUR);
	ioctl_cancel(KEY + 1);
}

/* Finish the add as the library would. Then @key must fire at DUE, or now if that is past. */
static bool fires_on_time(u64 key, int was_pending)
{
	struct twheel_event event;

	if (result == TW_ASK_ENGINE)
		result = ioctl_add(key, DUE);
	if (rig.engine.now < DUE) {
		rig_set_time(DUE - 1);
		if (rig_take(&event, 1))
			return false;
		rig_set_time(DUE);
	}
	return result == was_pending && rig_take(&event, 1) && event.key == key &&
	       event.deadline == DUE && !rig_take(&event, 1) && !rig_check();
}

static void add_small(void)
{
	result = rig_add_at(KEY, DUE);
}

static void add_large(void)
{
	result = rig_add_at(LARGE, DUE);
}

static void drain(void)
{
	tw_driver_now(&rig.engine);
}

static void pass_the_deadline(void)
{
	rig_set_time(DUE);
}

static void remake_the_page(void)
{
	rig_reclaim_all();
	ioctl_add(KEY + 1, HOUR);
}

static void free_the_page(void)
{
	tw_driver_reclaim(&rig.engine, 1);
}

static const char *first_add_against(void (*engine_move)(void))
{
	int by_cell = 0;

	for_each_step(steps, more) {
		open_rig();
		more = race(add_small, engine_move, steps);
		by_cell += result == 0;
		if (!fires_on_time(KEY, 0))
			return "a timer was lost, or came late";
		rig_close();
	}
	return by_cell ? NULL : "no add went through the log";
}

TEST(a_drain_overtakes_a_first_add)
{
	ASSERT_EQ(NULL, first_add_against(drain));
}

TEST(the_clock_overtakes_a_first_add)
{
	ASSERT_EQ(NULL, first_add_against(pass_the_deadline));
}

TEST(a_page_is_freed_and_made_again_under_a_first_add)
{
	ASSERT_EQ(NULL, first_add_against(remake_the_page));
}

/* The new page gets the very same word. */
static void remake_the_page_and_the_timer(void)
{
	ioctl_cancel(KEY);
	rig_reclaim_all();
	ioctl_add(KEY, HOUR);
}

/* Under max_timers a new page leaves its cells closed, and it is the add that stamps them. */
TEST(a_page_is_freed_and_made_again_under_a_move_to_earlier)
{
	for_each_step(steps, more) {
		struct twheel_entry entry = { .key = KEY };

		rig_open((struct twheel_settings){ .max_timers = 10 });
		ASSERT_EQ(0, ioctl_add(KEY, HOUR));
		more = race(add_small, remake_the_page_and_the_timer, steps);
		ASSERT_TRUE(tw_driver_query(&rig.engine, &entry, 0));
		if (entry.deadline == DUE)
			REQUIRE(fires_on_time(KEY, 1));
		rig_close();
	}
}

TEST(a_drain_overtakes_a_move_to_earlier)
{
	for (u64 key = KEY; key; key = key == KEY ? LARGE : 0) {
		for_each_step(steps, more) {
			open_rig();
			ASSERT_EQ(0, ioctl_add(key, HOUR));
			more = race(key == KEY ? add_small : add_large, drain, steps);
			ASSERT_TRUE(fires_on_time(key, 1));
			rig_close();
		}
	}
}

TEST(a_first_add_comes_during_an_advance)
{
	for_each_step(steps, more) {
		open_rig();
		more = race(pass_the_deadline, add_small, steps);
		ASSERT_TRUE(fires_on_time(KEY, 0));
		rig_close();
	}
}

/* Closing a page's cells takes thousands of instructions, so only some are tried. */
TEST(a_first_add_comes_while_its_page_is_being_freed)
{
	int kept = 0, freed = 0;

	for (long steps = 0, more = true; more; steps += 401) {
		open_rig();
		rig.engine.reclaim.block = KEY / TW_BLOCK_TIMERS;
		rig.engine.reclaim.busy_blocks_left = 1;
		more = race(free_the_page, add_small, steps);
		*(result ? &freed : &kept) += 1;
		ASSERT_TRUE(fires_on_time(KEY, 0));
		rig_close();
	}
	ASSERT_LT(0, kept);
	ASSERT_LT(0, freed);
}

static struct twheel_cell loaded;

static void load_and_log(void)
{
	loaded = tw_cell_load(&rig.handle.cells[KEY]);
	if (!tw_log_append(rig.handle.log, tw_log_entry(KEY, true)))
		result = TW_ASK_ENGINE;
}

/* The writer reads the stamp that the first entry led to, and swaps after the drain. */
TEST(a_drain_meets_one_cell_twice)
{
	for (long steps = 0, more = true; more; steps += 3) {
		open_rig();
		load_and_log();
		more = race(drain, load_and_log, steps);
		if (result == NOT_YET)
			result = tw_cell_arm_logged(rig.handle.log, &rig.handle.cells[KEY], loaded,
						    DUE);
		if (result == TW_RETRY)
			add_small();
		ASSERT_TRUE(fires_on_time(KEY, 0));
		rig_close();
	}
}

TEST(a_logged_cell_is_cancelled_and_armed_again)
{
	open_rig();
	ASSERT_EQ(0, rig_add_at(KEY, DUE));
	ASSERT_EQ(1, rig_cancel(KEY));
	drain();
	add_small();
	ASSERT_EQ(0, result);
	ASSERT_TRUE(fires_on_time(KEY, 0));
	rig_close();
}

/* The wall clock can step back, so that the log takes the very deadline that has expired. */
TEST(a_swap_does_not_outlast_its_timer)
{
	struct tw_seen_cell seen;
	struct twheel_event event;

	rig_open((struct twheel_settings){ .clock = TWHEEL_CLOCK_REALTIME });
	ASSERT_EQ(0, ioctl_add(KEY, DUE));
	ASSERT_TRUE(tw_small_see(&rig.handle, KEY, &seen));
	rig_set_time(DUE);
	ASSERT_EQ(1, rig_take(&event, 1));
	rig_set_time(0);
	tw_driver_run_locked(&rig.engine);
	tw_engine_open_log(&rig.engine, 0);
	ASSERT_EQ(0, rig_add_at(KEY, DUE));
	ASSERT_EQ(TW_ASK_ENGINE, tw_seen_cancel(&rig.handle, &seen));
	rig_close();
}

/* The other key gets the same cell, with the very same word. */
static void give_the_cell_to_another_key(void)
{
	ioctl_cancel(LARGE);
	ioctl_add(LARGE + 1, DUE / 2);
}

static void cancel_large(void)
{
	result = rig_cancel(LARGE);
}

TEST(a_large_keys_cell_passes_to_another_key)
{
	for (int cancels = 0; cancels <= 1; cancels++) {
		for_each_step(steps, more) {
			struct twheel_entry other = { .key = LARGE + 1 };

			open_rig();
			ASSERT_EQ(0, ioctl_add(LARGE, DUE / 2));
			more = race(cancels ? cancel_large : add_large,
				    give_the_cell_to_another_key, steps);
			ASSERT_TRUE(tw_driver_query(&rig.engine, &other, 0));
			ASSERT_EQ(DUE / 2, other.deadline);
			rig_close();
		}
	}
}

static void run_engine(void)
{
	tw_engine_run(&rig.engine, TW_RUN_BUDGET);
}

/* The add either revives the timer in its cell, or finds the cell closed or vacant. */
TEST(a_cancelled_timer_is_armed_again_as_the_wheel_drops_it)
{
	for (long steps = 0, more = true; more; steps += 2) {
		open_rig();
		ASSERT_EQ(0, ioctl_add(KEY, 2 * MS));
		ASSERT_EQ(1, rig_cancel(KEY));
		rig_set_time(2 * MS);
		more = race(run_engine, add_small, steps);
		ASSERT_TRUE(fires_on_time(KEY, 0));
		rig_close();
	}
}

TEST_HARNESS_MAIN
