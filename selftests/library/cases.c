// SPDX-License-Identifier: GPL-2.0
/* The three classic wheels, and faults that users of other timer libraries have met. */

#include "backends.h"
#include "model.h"

/* From a whole tick. */
#define ON_ITS_TICK(delay) do {				\
	int64_t due = twheel_now(W) + (delay);		\
							\
	ASSERT_EQ(0, twheel_add(W, KEY(1), delay));	\
	FIRES_AT(due, 1, due);				\
} while (0)

TEST_F(wheel, cascading_delays_around_each_level)
{
	static const int64_t delays[] = { 255, 256, 257, 16384, 1 << 20, (INT64_C(1) << 32) + 5 };
	static const int64_t starts[] = { 0, 1, 255, 256, 16000, 16383, 1048575 };

	for (size_t s = 0; s < ARRAY_SIZE(starts); s++) {
		for (size_t d = 0; d < ARRAY_SIZE(delays); d++) {
			OPEN(.slots = { 256, 64, 64, 64, 64 }, .start_ns = starts[s] * MS);
			ON_ITS_TICK(delays[d] * MS);
		}
	}
	OPEN();
	ADVANCE_TO(16000 * MS);
	ON_ITS_TICK(500 * MS);
}

TEST_F(wheel, cascading_keeps_the_order_of_adding)
{
	OPEN(.slots = { 256, 64, 64, 64, 64 });
	for (int64_t due = 300 * MS; due < 100 * HOUR; due *= 7) {
		ASSERT_EQ(0, twheel_add_at(W, KEY(3), due));
		ADVANCE_TO(due - 200 * MS);
		ASSERT_EQ(0, twheel_add_at(W, KEY(2), due));
		ASSERT_EQ(0, twheel_add_at(W, KEY(1), due - 1));
		FIRES_AT(due, 3, due);
		EVENT(2, due, 1);
		EVENT(1, due - 1, 1);
	}
}

TEST_F(wheel, tiny_wheel_every_delay_from_every_start)
{
	struct twheel_op ops[300];

	for (int start = 0; start <= 135; start += env_number("TWHEEL_SLOWDOWN", 1)) {
		OPEN(.slots = { 5, 3, 3, 3 }, .start_ns = start * MS);
		for (int i = 0; i < 300; i++)
			ops[i] =
				(struct twheel_op){ KEY(i), (i + 1) * MS, .opcode = TWHEEL_OP_ADD };
		ASSERT_EQ(300, twheel_submit(W, ops, 300));
		for (int i = 0; i < 300; i++) {
			struct twheel_event events[2];

			ASSERT_EQ(0, twheel_advance(W, MS));
			ASSERT_EQ(1, twheel_wait(W, events, 2, 0));
			ASSERT_EQ(KEY(i), events[0].key);
		}
	}
}

TEST_F(wheel, clock_faces)
{
	OPEN(.tick_ns = SEC, .slots = { 60, 60, 12 });
	ON_ITS_TICK(3820 * SEC);

	OPEN(.tick_ns = SEC, .slots = { 60, 60, 24 });
	ASSERT_EQ(0, twheel_add(W, KEY(1), 65 * SEC));
	ADVANCE_TO(58 * SEC);
	ASSERT_EQ(0, twheel_add(W, KEY(2), 65 * SEC));
	FIRES_AT(65 * SEC, 1, 65 * SEC);
	FIRES_AT(123 * SEC, 2, 123 * SEC);

	OPEN(.tick_ns = 100 * MS, .slots = { 10, 60, 10 });
	ADVANCE_TO(30 * SEC);
	ON_ITS_TICK(590 * SEC);
}

TEST_F(wheel, clock_face_periods_for_an_hour)
{
	static const int64_t periods[] = { 200 * MS, 300 * MS, 1500 * MS, 65 * SEC };
	int64_t fired[4] = {}, end = scaled(3600) * SEC;
	struct twheel_event events[5];

	OPEN(.tick_ns = 100 * MS, .slots = { 10, 60, 10 });
	for (int i = 0; i < 4; i++)
		REQUIRE_EQ(0, twheel_add_periodic(W, KEY(i), periods[i], periods[i]));
	for (int64_t now = 100 * MS; now <= end; now += 100 * MS) {
		ASSERT_EQ(0, twheel_advance(W, 100 * MS));
		for (int n = twheel_wait(W, events, 5, 0); n--;) {
			int i = events[n].key - KEY(0);

			REQUIRE(events[n].deadline == now && now == ++fired[i] * periods[i]);
		}
	}
	for (int i = 0; i < 4; i++)
		REQUIRE_EQ(end / periods[i], fired[i]);
}

TEST_F(wheel, single_wheel_with_rounds)
{
	static const int delays[] = { 5, 10, 59, 60, 61, 125 };

	OPEN(.tick_ns = SEC, .slots = { 60 });
	ASSERT_EQ(0, twheel_add(W, KEY(0), 300 * MS));
	for (int i = 0; i < 6; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(delays[i]), delays[i] * SEC));
	FIRES_AT(SEC, 0, 300 * MS);
	for (int i = 0; i < 6; i++)
		FIRES_AT(delays[i] * SEC, delays[i], delays[i] * SEC);
}

TEST_F(wheel, only_idle_connections_time_out)
{
	OPEN(.tick_ns = SEC, .slots = { 60 });
	for (int second = 0; second < 200; second++) {
		ADVANCE_TO(second * SEC);
		if (second == 40 + 90)
			EVENT(2, 130 * SEC, 1);
		NO_EVENT();
		ASSERT_EQ(second > 0, twheel_add(W, KEY(1), 90 * SEC));
		if (second <= 40)
			REQUIRE_EQ(second > 0, twheel_add(W, KEY(2), 90 * SEC));
	}
}

TEST_F(wheel, never_rounded_down)
{
	OPEN(.tick_ns = 10 * MS);
	ADVANCE_TO(9 * MS);
	ASSERT_EQ(0, twheel_add(W, KEY(1), 15 * MS));
	FIRES_AT(30 * MS, 1, 24 * MS);
}

TEST_F(wheel, beyond_the_given_levels)
{
	OPEN(.slots = { 512 });
	ADVANCE_TO(200 * MS);
	ON_ITS_TICK(600 * MS);
}

TEST_F(wheel, overflow_harms_nothing)
{
	struct twheel_entry entry;

	OPEN(.start_ns = 5 * MS);
	ASSERT_EQ(0, twheel_add(W, KEY(0), 10 * MS));
	ASSERT_EQ(0, twheel_add(W, KEY(1), INT64_MAX));
	ASSERT_EQ(0, twheel_add_at(W, KEY(2), TWHEEL_TIME_MAX + 1));
	ASSERT_EQ(0, twheel_add(W, KEY(3), INT64_MIN));
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(4), 0, INT64_MAX));
	ASSERT_EQ(-EINVAL, twheel_add_periodic(W, KEY(0), 0, INT64_MIN));
	ASSERT_EQ(-EINVAL, twheel_add_periodic(W, KEY(0), 0, 0));
	ASSERT_EQ(-EINVAL, twheel_add_lease(W, KEY(0), 0, 0));
	ASSERT_EQ(0, twheel_add_at(W, KEY(5), TWHEEL_TIME_MAX));
	EVENT(3, INT64_MIN + 5 * MS, 1);
	EVENT(4, 5 * MS, 1);
	FIRES_AT(15 * MS, 0, 15 * MS);

	ADVANCE_TO(TWHEEL_TIME_MAX);
	NO_EVENT();
	ASSERT_EQ(-ERANGE, twheel_advance(W, 1));
	ASSERT_EQ(1, twheel_query(W, KEY(2), &entry));
	ASSERT_EQ(TWHEEL_NEVER, entry.deadline);
	for (int i = 1; i <= 5; i++)
		REQUIRE_EQ(i != 3, twheel_cancel(W, KEY(i)));
}

TEST_F(wheel, past_and_zero_are_due_at_once)
{
	OPEN(.start_ns = 100 * MS + 300);
	ASSERT_EQ(0, twheel_add(W, KEY(2), HOUR));
	ASSERT_FALSE(readable(twheel_fd(W)));
	ASSERT_EQ(0, twheel_add(W, KEY(1), -46 * MS));
	ASSERT_TRUE(readable(twheel_fd(W)));
	ASSERT_EQ(1, twheel_add(W, KEY(2), 0));
	ASSERT_EQ(0, twheel_add_at(W, KEY(3), 0));
	EVENT(1, 54 * MS + 300, 1);
	EVENT(2, 100 * MS + 300, 1);
	EVENT(3, 0, 1);
}

TEST_F(wheel, exactly_one_revolution_at_any_age)
{
	static const int64_t spans[] = {
		256,
		1 << 14,
		1 << 20,
		1 << 26,
		INT64_C(1) << 31,
		INT64_C(1) << 32,
		INT64_C(1) << 38,
	};

	for (size_t age = 0; age < ARRAY_SIZE(spans); age++) {
		for (size_t s = 0; s < ARRAY_SIZE(spans); s++) {
			OPEN(.start_ns = (spans[age] - 1) * MS);
			for (int off = -1; off <= 1; off++) {
				ON_ITS_TICK((spans[s] + off) * MS);
				ON_ITS_TICK((2 * spans[s] + off) * MS);
			}
		}
	}
}

TEST_F(wheel, catching_up_costs_the_same_however_far)
{
	struct twheel_stats stats;

	OPEN();
	ASSERT_EQ(0, twheel_add(W, KEY(3), 600 * MS));
	ASSERT_EQ(0, twheel_add(W, KEY(2), 50 * MS));
	ASSERT_EQ(0, twheel_add(W, KEY(1), 10 * MS));
	ADVANCE_TO(500 * MS);
	EVENT(1, 10 * MS, 1);
	EVENT(2, 50 * MS, 1);
	NO_EVENT();

	/* Tick by tick, this would not end. */
	ASSERT_EQ(0, twheel_add_at(W, KEY(4), TWHEEL_TIME_MAX / 2));
	ADVANCE_TO(TWHEEL_TIME_MAX);
	EVENT(3, 600 * MS, 1);
	EVENT(4, TWHEEL_TIME_MAX / 2, 1);
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_EQ(1 + stats.level_count - 1, stats.moves);
}

TEST_F(wheel, rearming_withdraws_an_unread_event)
{
	OPEN();
	ASSERT_EQ(0, twheel_add(W, KEY(1), 5 * MS));
	ADVANCE_TO(6 * MS);
	ASSERT_EQ(1, twheel_add(W, KEY(1), 5 * MS));
	FIRES_AT(11 * MS, 1, 11 * MS);
	NO_EVENT();
}

TEST_F(wheel, cancel_after_each_move)
{
	/* A few timers would stay where they are until they are due. */
	const int crowd = 100;
	struct twheel_stats stats;

	for (uint64_t moves = 0; moves <= 3; moves++) {
		OPEN(.slots = { 5, 3, 3, 3 });
		for (int i = 0; i < crowd; i++)
			REQUIRE_EQ(0, twheel_add(W, KEY(i), 134 * MS));
		while (!twheel_get_stats(W, &stats) && stats.moves < moves * crowd) {
			ASSERT_EQ(0, twheel_advance(W, MS));
			ASSERT_GT(134 * MS, twheel_now(W));
		}
		ASSERT_EQ(moves * crowd, stats.moves);
		for (int i = 0; i < crowd; i++) {
			ASSERT_EQ(1, twheel_cancel(W, KEY(i)));
			ASSERT_EQ(0, twheel_cancel(W, KEY(i)));
		}
		ADVANCE_TO(SEC);
		NO_EVENT();
	}
}

TEST_F(wheel, cancel_clears_readiness)
{
	OPEN();
	ASSERT_EQ(0, twheel_add(W, KEY(1), MS));
	ADVANCE_TO(MS);
	ASSERT_TRUE(readable(twheel_fd(W)));
	ASSERT_EQ(1, twheel_cancel(W, KEY(1)));
	ASSERT_FALSE(readable(twheel_fd(W)));
	NO_EVENT();
}

TEST_F(wheel, periods_do_not_drift)
{
	struct twheel_event event;
	uint64_t total = 0;

	OPEN();
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(1), 1500 * US, 1500 * US));
	for (int ms = 3; ms <= 1500; ms += ms % 7 && ms < 1495 ? 1 + ms % 4 : 1) {
		ADVANCE_TO(ms * MS);
		if (twheel_wait(W, &event, 1, 0)) {
			ASSERT_EQ((total + 1) * 1500 * US, event.deadline);
			total += event.count;
		}
	}
	ASSERT_EQ(1000, total);
}

TEST_F(wheel, a_stall_gives_one_event)
{
	OPEN();
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(1), 122 * MS, 100 * MS));
	ADVANCE_TO(250 * MS);
	EVENT(1, 122 * MS, 2);
	FIRES_AT(322 * MS, 1, 322 * MS);
}

TEST_F(wheel, a_changed_period_takes_over)
{
	OPEN();
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(1), 100 * MS, 100 * MS));
	FIRES_AT(100 * MS, 1, 100 * MS);
	ASSERT_EQ(1, twheel_add_periodic(W, KEY(1), 500 * MS, 500 * MS));
	for (int64_t due = 600 * MS; due < 5 * SEC; due += 500 * MS)
		FIRES_AT(due, 1, due);
	ASSERT_EQ(1, twheel_add(W, KEY(1), MS));
	FIRES_AT(4601 * MS, 1, 4601 * MS);
	ASSERT_EQ(0, twheel_query(W, KEY(1), NULL));
}

TEST_F(wheel, random_runs_match_the_model)
{
	for (uint32_t seed = 1; seed <= 2 + scaled(28); seed++) {
		const char *problem =
			model_check_library(variant->backend, seed + !KEY(0) * 1000, 1500);

		ASSERT_EQ(NULL, problem)
			TH_LOG("seed %u: %s", seed, problem);
	}
}

TEST_HARNESS_MAIN
