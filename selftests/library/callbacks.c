// SPDX-License-Identifier: GPL-2.0
/* Callback timers, on one thread. */

#include "callbacks.h"
#include "syscalls.h"

TEST_F(wheel, one_shot_and_periodic)
{
	struct twheel_timer *once, *often;
	uint64_t total = 0;

	OPEN_MANUAL();
	once = started(note, "a", 10 * MS, 0);
	often = started(add_up, &total, 122 * MS, 100 * MS);
	ADVANCE_TO(10 * MS - 1);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	ADVANCE_TO(250 * MS);
	ASSERT_EQ(2, twheel_dispatch(D, 0));
	ASSERT_EQ(2, total);
	ADVANCE_TO(322 * MS - 1);
	ASSERT_EQ(0, twheel_dispatch(D, MS));
	ADVANCE_TO(322 * MS);
	ASSERT_EQ(1, twheel_dispatch(D, TWHEEL_FOREVER));

	ASSERT_EQ(0, twheel_timer_cancel(once));
	ASSERT_EQ(-EINVAL, twheel_timer_start(often, 0, -1));
	ASSERT_EQ(1, twheel_timer_start(often, HOUR, 0));
	ADVANCE_TO(2 * HOUR);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_EQ(0, twheel_timer_cancel(often));
	ASSERT_STREQ("a", calls);
	ASSERT_EQ(4, total);
	ASSERT_EQ(-EINVAL, twheel_timer_new(&once, D, NULL, NULL));
}

TEST_F(wheel, clock_face_periods_miss_nothing)
{
	static const int64_t periods[] = { 200 * MS, 300 * MS, 1500 * MS, 65 * SEC };
	uint64_t totals[4] = {};

	OPEN_MANUAL(.tick_ns = 100 * MS, .slots = { 10, 60, 10 });
	for (int i = 0; i < 4; i++)
		started(add_up, &totals[i], periods[i], periods[i]);
	for (int64_t now = 100 * MS; now <= scaled(3600) * SEC; now += 100 * MS) {
		ASSERT_EQ(0, twheel_advance(W, 100 * MS));
		twheel_dispatch(D, 0);
		for (int i = 0; i < 4; i++)
			REQUIRE_EQ(now / periods[i], totals[i]);
	}
}

static struct twheel_timer *victims[3];

static void meddle(struct twheel_timer *timer, void *arg, uint64_t count)
{
	strcat(calls, "m");
	if (calls[1]) {
		twheel_timer_free(timer);
		started(note, "r", 0, 0);
		return;
	}
	started(note, "n", 0, 0);
	CHECK_EQ(1, twheel_timer_cancel(victims[0]));
	CHECK_EQ(1, twheel_timer_start(victims[1], SEC, 0));
	twheel_timer_free(victims[2]);
	CHECK_EQ(1, twheel_timer_cancel(timer));
	CHECK_EQ(0, twheel_timer_start(timer, 100 * MS, HOUR));
	CHECK_EQ(-EDEADLK, twheel_dispatch(dispatcher, 0));
	CHECK_EQ(-EDEADLK, twheel_dispatcher_stop_thread(dispatcher));
}

TEST_F(wheel, a_callback_may_change_any_timer)
{
	OPEN_MANUAL(.tick_ns = 100 * MS, .slots = { 10, 60, 10 });
	started(meddle, NULL, SEC, SEC);
	victims[0] = started(note, "0", SEC, 100 * MS);
	victims[1] = started(note, "1", SEC, 0);
	victims[2] = started(note, "2", SEC, 0);
	started(note, "s", SEC, 0);
	ADVANCE_TO(SEC);
	ASSERT_EQ(2, twheel_dispatch(D, 0));
	ASSERT_STREQ("ms", calls);
	ADVANCE_TO(10 * HOUR);
	while (twheel_dispatch(D, 0))
		;
	ASSERT_STREQ("msnm1r", calls);
}

static void again_at_once(struct twheel_timer *timer, void *arg, uint64_t count)
{
	twheel_timer_start(timer, 0, 0);
}

TEST_F(wheel, one_dispatch_is_bounded)
{
	OPEN_MANUAL();
	started(again_at_once, NULL, 0, 0);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_TRUE(readable(twheel_fd(W)));
	for (int i = 0; i < 1000; i++)
		started(again_at_once, NULL, 0, 0);
	ASSERT_EQ(256, twheel_dispatch(D, 0));
}

TEST_F(wheel, equal_delays_run_in_the_order_started)
{
	char letters[][2] = { "a", "b", "c", "d", "e", "f" };
	struct twheel_timer *old[4];

	OPEN_MANUAL();
	/* Their keys are reused, with cells that are still open and filed in another order. */
	for (int i = 0; i < 4; i++)
		old[i] = started(note, "x", (i + 1) * MS, 0);
	for (int i = 0; i < 4; i++)
		twheel_timer_free(old[i]);
	for (int i = 0; i < 6; i++)
		started(note, letters[i], 700 * MS, 0);
	ADVANCE_TO(SEC);
	ASSERT_EQ(6, twheel_dispatch(D, 0));
	ASSERT_STREQ("abcdef", calls);
}

TEST_F(wheel, a_start_at_a_given_time)
{
	struct twheel_timer *timer;
	uint64_t total = 0;

	OPEN_MANUAL(.start_ns = HOUR);
	ASSERT_EQ(0, twheel_timer_new(&timer, D, add_up, &total));
	ASSERT_EQ(-EINVAL, twheel_timer_start_at(timer, 2 * HOUR, -1));
	ASSERT_EQ(0, twheel_timer_start_at(timer, TWHEEL_NEVER, 0));
	ASSERT_EQ(1, twheel_timer_start_at(timer, 2 * HOUR, 0));
	ASSERT_EQ(1, twheel_timer_start_at(timer, 3 * HOUR, 0));
	ADVANCE_TO(3 * HOUR - 1);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	ADVANCE_TO(3 * HOUR);
	ASSERT_EQ(1, twheel_dispatch(D, 0));

	/* A first deadline in the past sets the phase, and its missed periods are counted. */
	total = 0;
	ASSERT_EQ(0, twheel_timer_start_at(timer, -HOUR / 2, HOUR));
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_EQ(4, total);
	ADVANCE_TO(7 * HOUR / 2);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_EQ(1, twheel_timer_try_cancel(timer));
	ASSERT_EQ(0, twheel_timer_try_cancel(timer));
}

TEST_F(wheel, max_timers_counts_a_periodic_timer_throughout)
{
	struct twheel_timer *extra;

	OPEN_MANUAL(.max_timers = 1);
	started(note, "p", SEC, SEC);
	ASSERT_EQ(0, twheel_timer_new(&extra, D, note, "x"));
	for (int i = 1; i <= 3; i++) {
		ASSERT_EQ(-ENOSPC, twheel_timer_start(extra, HOUR, 0));
		ADVANCE_TO(i * SEC);
		ASSERT_EQ(1, twheel_dispatch(D, 0));
	}
	ASSERT_STREQ("ppp", calls);
}

TEST_F(wheel, the_dispatchers_wheel_is_only_for_looking)
{
	struct twheel_op op = { .opcode = TWHEEL_OP_ADD, .key = 7 };
	struct twheel_event event;
	int64_t next;

	OPEN_MANUAL();
	started(note, "a", SEC, 0);
	ASSERT_EQ(-EACCES, twheel_add(W, 7, 0));
	ASSERT_EQ(-EACCES, twheel_add_at(W, 0, HOUR));
	ASSERT_EQ(-EACCES, twheel_add_periodic(W, 7, 0, SEC));
	ASSERT_EQ(-EACCES, twheel_apply(W, &op));
	ASSERT_EQ(-EACCES, twheel_submit(W, &op, 1));
	ASSERT_EQ(-EACCES, twheel_cancel(W, 0));
	ASSERT_EQ(-EACCES, twheel_clear(W));
	ASSERT_EQ(-EACCES, twheel_publish(W, "callbacks", 0));
	ASSERT_EQ(1, twheel_next_deadline(W, &next));
	ASSERT_EQ(SEC, next);
	ADVANCE_TO(SEC);
	ASSERT_EQ(-EACCES, twheel_wait(W, &event, 1, 0));
	ASSERT_EQ(1, twheel_dispatch(D, 0));
}

static int start_many(const struct twheel_options *options)
{
	static struct twheel_timer *timers[100];

	CHECK_EQ(0, twheel_dispatcher_open(&dispatcher, options));
	started(note, "", HOUR, 0);
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		CHECK_EQ(0, twheel_timer_new(&timers[i], dispatcher, note, ""));
	be_traced();
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		CHECK_EQ(0, twheel_timer_start(timers[i], 2 * HOUR, i % 2 * SEC));
	return end_traced(0);
}

/* The few that remain are for the wheel's memory. */
TEST_F(wheel, first_starts_rarely_make_a_system_call)
{
	int count = count_syscalls(SPAWN(start_many(OPTIONS(.clock = TWHEEL_CLOCK_MANUAL))));

	ASSERT_LE(0, count);
	ASSERT_GE(4, count);
}

static int restart_busily(const struct twheel_options *options)
{
	struct twheel_timer *once, *often;

	CHECK_EQ(0, twheel_dispatcher_open(&dispatcher, options));
	once = started(note, "", SEC, 0);
	often = started(note, "", 0, SEC);
	CHECK_EQ(1, twheel_dispatch(dispatcher, 0));
	for (int i = 0; i < 2000; i++) {
		/* Until then, ThreadSanitizer maps memory for its own history. */
		if (i == 1000)
			be_traced();
		CHECK_EQ(1, twheel_timer_start(once, SEC + i, 0));
		CHECK_EQ(1, twheel_timer_start(often, SEC + i, SEC));
		CHECK_EQ(1, twheel_timer_cancel(once));
		CHECK_EQ(1, twheel_timer_try_cancel(often));
		CHECK_EQ(0, twheel_timer_start_at(once, SEC + i, 0));
		CHECK_EQ(0, twheel_timer_start_at(often, SEC + i, SEC));
	}
	return end_traced(0);
}

TEST_F(wheel, restarting_and_cancelling_make_no_system_call)
{
	ASSERT_EQ(0, count_syscalls(SPAWN(restart_busily(OPTIONS(.clock = TWHEEL_CLOCK_MANUAL)))));
}

/* musl cannot say how much of the heap is in use. */
#ifdef __GLIBC__
#include <malloc.h>

/* glibc 2.31 has only the older call. */
#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

TEST_F(wheel, restarting_allocates_nothing)
{
	struct twheel_timer *timer;
	size_t heap;

	OPEN_MANUAL();
	timer = started(note, "", SEC, 0);
	heap = mallinfo2().uordblks;
	for (int i = 0; i < 100; i++)
		REQUIRE_EQ(1, twheel_timer_start(timer, SEC + i, 0));
	ASSERT_EQ(heap, mallinfo2().uordblks);
}
#endif

TEST_HARNESS_MAIN
