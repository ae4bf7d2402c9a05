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

/* QEMU's arm64 machine cannot suspend. */
#ifdef __x86_64__
TEST(only_boottime_counts_a_suspend)
{
	struct twheel *wheels[4];
	int64_t slept;

	for (int i = 0; i < 4; i++) {
		struct twheel_options options = { .backend = i / 2, .clock = i % 2 };

		ASSERT_EQ(0, twheel_open(&wheels[i], &options));
	}
	slept = clock_ns(CLOCK_BOOTTIME) - now_ns();
	ASSERT_EQ(0, write_file("/sys/class/rtc/rtc0/wakealarm", "+6"));
	for (int i = 0; i < 4; i++)
		REQUIRE_EQ(0, twheel_add(wheels[i], 1, 5 * SEC));
	ASSERT_EQ(0, write_file("/sys/power/state", "mem"));
	slept = clock_ns(CLOCK_BOOTTIME) - now_ns() - slept;
	ASSERT_LT(SEC, slept);

	/* By poll, so that it is the kernel that notices, and not the read. */
	for (int i = 0; i < 4; i++) {
		struct twheel *wheel = wheels[(i * 2 + (i < 2)) % 4];
		struct pollfd pollfd = { .fd = twheel_fd(wheel), .events = POLLIN };
		struct twheel_event event;
		int64_t monotonic_due;

		ASSERT_EQ(1, twheel_next_deadline(wheels[2], &monotonic_due));
		while (poll(&pollfd, 1, 20000) == 1 && !twheel_wait(wheel, &event, 1, 0))
			;
		ASSERT_EQ(POLLIN, pollfd.revents);
		ASSERT_LE(event.deadline, twheel_now(wheel));
		ASSERT_EQ(i < 2, now_ns() < monotonic_due - MS);
	}
}
#endif

TEST_HARNESS_MAIN
