// SPDX-License-Identifier: GPL-2.0
/* Things that happen to the whole machine. They are why these tests belong in a VM. */

#include <sched.h>

#include "backends.h"

#define AWAIT(event)	REQUIRE_EQ(1, twheel_wait(W, event, 1, 20 * SEC))

static int step_wall_clock(int seconds)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	wall.tv_sec += seconds;
	return clock_settime(CLOCK_REALTIME, &wall);
}

TEST_F(wheel, stepping_the_wall_clock_has_no_effect_on_other_clocks)
{
	struct twheel_event event;

	OPEN_REAL(.clock = KEY(0) ? TWHEEL_CLOCK_BOOTTIME : TWHEEL_CLOCK_MONOTONIC);
	ASSERT_EQ(0, twheel_add(W, KEY(1), 100 * MS));
	ASSERT_EQ(0, twheel_add(W, KEY(2), HOUR / 2));
	ASSERT_EQ(0, step_wall_clock(-3600));
	AWAIT(&event);
	ASSERT_LE(event.deadline, twheel_now(W));
	ASSERT_EQ(0, step_wall_clock(3600));
	NO_EVENT();
}

/* A blocked reader is woken by the step alone. */
TEST_F(wheel, a_wall_clock_timer_follows_a_step_forward)
{
	struct twheel_event event;
	pid_t stepper;
	int64_t due;

	OPEN_REAL(.clock = TWHEEL_CLOCK_REALTIME);
	due = clock_ns(CLOCK_REALTIME) + HOUR;
	ASSERT_EQ(0, twheel_add_at(W, KEY(1), due));
	ASSERT_EQ(0, twheel_add(W, KEY(2), 3 * HOUR));
	stepper = SPAWN(sleep_ns(100 * MS); step_wall_clock(3600));
	EXPECT_EQ(1, twheel_wait(W, &event, 1, 20 * SEC));
	EXPECT_EQ(due, event.deadline);
	EXPECT_EQ(0, twheel_wait(W, &event, 1, 0));
	ASSERT_EQ(0, reap(stepper));
	ASSERT_EQ(0, step_wall_clock(-3600));
}

TEST_F(wheel, a_wall_clock_timer_is_not_early_after_a_step_back)
{
	struct twheel_event event;
	int64_t due;

	OPEN_REAL(.clock = TWHEEL_CLOCK_REALTIME);
	due = twheel_now(W) + 2 * SEC;
	ASSERT_EQ(0, twheel_add_at(W, KEY(1), due));
	ASSERT_EQ(0, step_wall_clock(-3600));
	/* This one is for a time that the wheel has been through already. */
	EXPECT_EQ(0, twheel_add(W, KEY(2), 100 * MS));
	EXPECT_EQ(1, twheel_wait(W, &event, 1, 20 * SEC));
	EXPECT_EQ(KEY(2), event.key);
	EXPECT_LE(event.deadline, twheel_now(W));
	EXPECT_EQ(0, twheel_wait(W, &event, 1, 2 * SEC));
	EXPECT_FALSE(readable(twheel_fd(W)));
	ASSERT_EQ(0, step_wall_clock(3600));
	AWAIT(&event);
	ASSERT_EQ(due, event.deadline);
}

TEST_F(wheel, a_periodic_wall_clock_timer_keeps_its_phase)
{
	struct twheel_event first, second;
	struct twheel_entry entry;

	OPEN_REAL(.clock = TWHEEL_CLOCK_REALTIME);
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(1), 0, HOUR));
	AWAIT(&first);
	ASSERT_EQ(0, step_wall_clock(3 * 3600 + 600));
	EXPECT_EQ(1, twheel_wait(W, &second, 1, 20 * SEC));
	ASSERT_EQ(0, step_wall_clock(-3 * 3600 - 600));
	ASSERT_EQ(first.deadline + HOUR, second.deadline);
	ASSERT_EQ(3, second.count);
	NO_EVENT();
	ASSERT_EQ(1, twheel_query(W, KEY(1), &entry));
	ASSERT_EQ(first.deadline + 4 * HOUR, entry.deadline);
}

TEST(timers_survive_their_processor_going_offline)
{
	struct pollfd wheel = { .events = POLLIN };
	struct twheel *handle;
	cpu_set_t second = {};

	CPU_SET(1, &second);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(second), &second));
	ASSERT_EQ(0, twheel_open(&handle, NULL));
	ASSERT_EQ(0, twheel_add(handle, 1, SEC));
	wheel.fd = twheel_fd(handle);
	ASSERT_EQ(0, write_file("/sys/devices/system/cpu/cpu1/online", "0"));
	EXPECT_EQ(1, poll(&wheel, 1, 20000));
	ASSERT_EQ(0, write_file("/sys/devices/system/cpu/cpu1/online", "1"));
}

TEST_HARNESS_MAIN
