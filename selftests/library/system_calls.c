// SPDX-License-Identifier: GPL-2.0
/* Which calls stay out of the kernel. */

#include "backends.h"
#include "syscalls.h"

#define TIMERS	2560

static struct twheel *wheel;
static int64_t start;

/* Each of these makes a call for every timer, and returns whether any result was wrong. */
typedef bool round_fn(uint64_t first_key);

static bool add_all(uint64_t first_key, int64_t deadline, int expected)
{
	bool wrong = false;

	for (int i = 0; i < TIMERS; i++)
		wrong |= twheel_add_at(wheel, first_key + i, deadline) != expected;
	return wrong;
}

static bool start_all(uint64_t first_key)
{
	return add_all(first_key, start + 4 * HOUR, 0);
}

static bool postpone_all(uint64_t first_key)
{
	return add_all(first_key, start + 5 * HOUR, 1);
}

static bool bring_all_forward(uint64_t first_key)
{
	return add_all(first_key, start + 3 * HOUR, 1);
}

static bool cancel_and_restart_all(uint64_t first_key)
{
	bool wrong = false;

	for (int i = 0; i < TIMERS; i++) {
		wrong |= twheel_cancel(wheel, first_key + i) != 1;
		wrong |= twheel_cancel(wheel, first_key + i) != 0;
	}
	return wrong || start_all(first_key);
}

static bool submit_all(uint64_t first_key)
{
	static struct twheel_op ops[TIMERS];

	for (int i = 0; i < TIMERS; i++)
		ops[i] = (struct twheel_op){ first_key + i, start + HOUR, .opcode = TWHEEL_OP_ADD,
					     .flags = TWHEEL_ABSOLUTE };
	return twheel_submit(wheel, ops, TIMERS) != TIMERS || ops[TIMERS - 1].result;
}

static bool end_all(uint64_t first_key)
{
	return twheel_clear(wheel) || twheel_add(wheel, first_key + TIMERS, HOUR / 2);
}

static bool do_nothing(uint64_t first_key)
{
	return false;
}

/* The wheel has its memory, and a timer that comes before the others. */
static int run(const struct twheel_options *options, uint64_t key, round_fn *prepare,
	       round_fn *counted)
{
	if (twheel_open(&wheel, options))
		return 1;
	start = twheel_now(wheel);
	if (end_all(key) || start_all(key) || bring_all_forward(key) || end_all(key) ||
	    start_all(key) || prepare(key))
		return 1;
	be_traced();
	return end_traced(counted(key));
}

/* An embedded wheel makes none but to get memory, and on some machines to read the clock. */
#define CALLS(prepare, counted) \
	count_syscalls(SPAWN(run(OPTIONS(.clock = variant->backend ? TWHEEL_CLOCK_MANUAL : 0), \
				 KEY(0), prepare, counted)))

TEST_F(wheel, moving_later_and_cancelling_make_none)
{
	ASSERT_EQ(0, CALLS(do_nothing, postpone_all));
	ASSERT_EQ(0, CALLS(do_nothing, cancel_and_restart_all));
}

TEST_F(wheel, moving_earlier_makes_one_for_each_log)
{
	int calls = CALLS(do_nothing, bring_all_forward);

	ASSERT_LE(variant->backend ? 0 : TIMERS / TWHEEL_LOG_SLOTS - 1, calls);
	ASSERT_GE(TIMERS / TWHEEL_LOG_SLOTS + 2, calls);
}

TEST_F(wheel, starting_a_small_key_makes_one_for_each_log)
{
	int calls = CALLS(end_all, start_all);

	ASSERT_LE(0, calls);
	if (KEY(0) && !variant->backend)
		REQUIRE_EQ(TIMERS, calls);
	else
		REQUIRE(calls <= TIMERS / TWHEEL_LOG_SLOTS + 2);
}

TEST_F(wheel, a_batch_makes_at_most_one_for_each_log)
{
	int calls = CALLS(end_all, submit_all);

	ASSERT_LE(0, calls);
	ASSERT_GE(KEY(0) && !variant->backend ? 1 : TIMERS / TWHEEL_LOG_SLOTS + 2, calls);
}

TEST_HARNESS_MAIN
