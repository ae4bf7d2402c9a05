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

TEST_F(wheel, stepping_the_wall_clock_has_no_effect)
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
