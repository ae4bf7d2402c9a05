// SPDX-License-Identifier: GPL-2.0
/*
 * Pages of cells are freed and made again while other processes use them, and the manual
 * clock advances while they add. No timer may be lost, or come late.
 */

#include "device.h"
#include "stress.h"

#define WRITERS		2
/* Each in a page of its own, which is empty whenever its timer has ended. */
#define KEYS		8
#define STRIDE		256
/* Sparse keys that make the wheel large, so that emptying it is worth a round of reclaim. */
#define BALLAST		200
#define FIRST_BALLAST	100000

static bool *stop;

static uint64_t key_of(int index)
{
	return index % 4 == 3 ? LARGE + index : (uint64_t)index * STRIDE;
}

/* A cancel that finds nothing means that the timer was lost. */
static int start_and_cancel(struct twheel *wheel, int first, uint32_t seed)
{
	struct random random = random_seeded(seed);

	while (!__atomic_load_n(stop, __ATOMIC_RELAXED)) {
		uint64_t key = key_of(first + random_below(&random, KEYS));
		struct twheel_op cancel = *CANCEL(.key = key, .flags = TWHEEL_IF_PENDING);

		if (twheel_add(wheel, key, 2 * HOUR) != 0 || twheel_add(wheel, key, HOUR) != 1)
			return 1;
		if (twheel_apply(wheel, &cancel) != 1)
			return 2;
	}
	return 0;
}

/* Closing a file of a wheel that has been emptied gives its memory back. */
static int fill_and_empty(int fd)
{
	CHECK_EQ(0, apply_to_many(fd, ADD(.key = FIRST_BALLAST, .time_ns = HOUR), BALLAST, STRIDE));
	CHECK_EQ(0, apply_to_many(fd, CANCEL(.key = FIRST_BALLAST), BALLAST, STRIDE));
	return sys(close(open("/dev/twheel-reclaim", O_RDONLY)));
}

TEST(pages_are_freed_under_writers)
{
	stop = shared_memory(sizeof(*stop));
	for_each_round(seed) {
		pid_t writers[WRITERS];
		struct twheel *wheel;

		*stop = false;
		ASSERT_EQ(0, twheel_open(&wheel, NULL));
		ASSERT_EQ(0, twheel_publish(wheel, "reclaim", 0));
		for (int i = 0; i < WRITERS; i++)
			writers[i] = SPAWN(start_and_cancel(wheel, i * KEYS, seed * WRITERS + i));
		for (int i = 0; i < 10; i++) {
			EXPECT_EQ(0, fill_and_empty(twheel_fd(wheel)));
			EXPECT_GT(1 << 20, stats_of(twheel_fd(wheel)).memory);
		}
		__atomic_store_n(stop, true, __ATOMIC_RELAXED);
		ASSERT_EQ(0, twheel_unpublish("reclaim"));
		for (int i = 0; i < WRITERS; i++)
			REQUIRE_EQ(0, reap(writers[i]));
		ASSERT_EQ(0, stats_of(twheel_fd(wheel)).timers);
		twheel_close(wheel);
	}
}

static int advance_until_stopped(struct twheel *wheel)
{
	while (!__atomic_load_n(stop, __ATOMIC_RELAXED))
		if (twheel_advance(wheel, MS))
			return 1;
	return 0;
}

/* Once the clock has been seen at its deadline, a timer's event must be there. */
TEST(an_advance_races_with_adds)
{
	stop = shared_memory(sizeof(*stop));
	for_each_round(seed) {
		struct twheel_options options = { .clock = TWHEEL_CLOCK_MANUAL };
		struct random random = random_seeded(seed);
		struct twheel_event event;
		struct twheel *wheel;
		pid_t clock;

		*stop = false;
		ASSERT_EQ(0, twheel_open(&wheel, &options));
		clock = SPAWN(advance_until_stopped(wheel));
		for (int i = 0; i < 1000; i++) {
			int64_t due = twheel_now(wheel) + (1 + random_below(&random, 2)) * MS;

			EXPECT_EQ(0, twheel_add_at(wheel, i % 7, due));
			if (twheel_now(wheel) < due)
				EXPECT_EQ(0, twheel_advance(wheel, 2 * MS));
			EXPECT_EQ(1, twheel_wait(wheel, &event, 1, 0));
			EXPECT_EQ(due, event.deadline);
		}
		__atomic_store_n(stop, true, __ATOMIC_RELAXED);
		ASSERT_EQ(0, reap(clock));
		twheel_close(wheel);
	}
}

TEST_HARNESS_MAIN
