// SPDX-License-Identifier: GPL-2.0
/* Real clocks. These run in counted time, where the host's load cannot make a timer late. */

#include <pthread.h>

#include "backends.h"

/* A tick, and the time to wake up on the slowest kernel. */
#define ON_TIME(due) do {				\
	int64_t late = twheel_now(W) - (due);		\
							\
	ASSERT_LE(0, late);				\
	ASSERT_GT(10 * MS, late);			\
} while (0)

#define AWAIT(event)	REQUIRE_EQ(1, twheel_wait(W, event, 1, TWHEEL_FOREVER))

TEST_F(wheel, a_delay_counts_from_a_fresh_clock)
{
	struct twheel_event event;

	for (uint32_t clock = 0; clock <= TWHEEL_CLOCK_BOOTTIME; clock++) {
		int64_t start;

		OPEN_REAL(.clock = clock);
		sleep_ns(SEC);
		start = clock_ns(clock ? CLOCK_BOOTTIME : CLOCK_MONOTONIC);
		ASSERT_EQ(0, twheel_add(W, KEY(1), 200 * MS));
		AWAIT(&event);
		ASSERT_LE(start + 200 * MS, event.deadline);
		ON_TIME(start + 200 * MS);
		ON_TIME(event.deadline);
	}
}

TEST_F(wheel, ticks_fall_on_whole_multiples)
{
	struct twheel_event event;

	OPEN_REAL(.tick_ns = 250 * MS, .slots = { 2, 2 });
	for (int i = 0; i < 8; i++) {
		ASSERT_EQ(0, twheel_add(W, KEY(1), i * 333 * MS + 1));
		AWAIT(&event);
		ON_TIME((event.deadline + 250 * MS - 1) / (250 * MS) * (250 * MS));
	}
}

struct move {
	struct twheel *wheel;
	uint64_t key;
};

static void *bring_forward(void *arg)
{
	struct move *move = arg;

	sleep_ns(100 * MS);
	twheel_add(move->wheel, move->key, 5 * MS);
	return NULL;
}

TEST_F(wheel, a_blocked_reader_follows_a_timer_moved_earlier)
{
	struct twheel_event event;
	struct move move;
	pthread_t thread;
	int64_t start;

	OPEN_REAL();
	move = (struct move){ W, KEY(1) };
	start = twheel_now(W);
	ASSERT_EQ(0, twheel_add(W, KEY(1), 2 * SEC));
	pthread_create(&thread, NULL, bring_forward, &move);
	AWAIT(&event);
	ON_TIME(event.deadline);
	ASSERT_GT(start + SEC, event.deadline);
	pthread_join(thread, NULL);
}

TEST_F(wheel, a_key_that_alternates_fires_at_its_last_deadline)
{
	struct twheel_event event;
	int64_t due = 0;

	OPEN_REAL();
	for (int i = 0; i <= 100; i++) {
		due = twheel_now(W) + (i % 2 ? 600 : 50) * MS;
		ASSERT_EQ(i > 0, twheel_add_at(W, KEY(1), due));
		ASSERT_EQ(0, twheel_wait(W, &event, 1, 10 * MS));
	}
	AWAIT(&event);
	ASSERT_EQ(due, event.deadline);
	ON_TIME(due);
}

TEST_F(wheel, periods_do_not_drift)
{
	struct twheel_event event;
	int64_t first = 0;

	OPEN_REAL();
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(1), 1500 * US, 1500 * US));
	for (uint64_t total = 0; total < 1000; total += event.count) {
		AWAIT(&event);
		first = first ?: event.deadline;
		ASSERT_EQ(first + total * 1500 * US, event.deadline);
	}
	ON_TIME(first + 999 * 1500 * US);
}

TEST_F_TIMEOUT(wheel, an_idle_wheel_does_not_tick, 4000)
{
	struct twheel_event event;
	struct twheel_stats stats;
	/* An idle hour passes quickly, but not so quickly as to do it four times. */
	int64_t delay = variant->backend || KEY(0) ? 60 * SEC : scaled(3600) * SEC;
	long wakeups;

	OPEN_REAL();
	ASSERT_EQ(0, twheel_add(W, KEY(2), TWHEEL_NEVER));
	ASSERT_EQ(0, twheel_wait(W, &event, 1, 10 * SEC));
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_EQ(0, stats.timer_runs + stats.worker_runs);

	wakeups = proc_number(getpid(), "status", "\nvoluntary_ctxt_switches:");
	ASSERT_EQ(0, twheel_add(W, KEY(1), delay));
	AWAIT(&event);
	ON_TIME(event.deadline);
	wakeups = proc_number(getpid(), "status", "\nvoluntary_ctxt_switches:") - wakeups;
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_LE(stats.moves, 3);
	ASSERT_LE(stats.timer_runs + stats.worker_runs, stats.moves + 1);
	ASSERT_LE(wakeups, variant->backend ? stats.moves + 1 : 1);
}

TEST_HARNESS_MAIN
