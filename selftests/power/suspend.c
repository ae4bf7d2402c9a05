// SPDX-License-Identifier: GPL-2.0
/* Not among the timing tests, because counted time stands still while the machine sleeps. */

#include "util.h"

#define DELAY	(6 * SEC)

TEST(only_the_monotonic_clock_stops_in_suspend)
{
	/* In the order in which they should fire. */
	static const struct twheel_options options[] = {
		{ .clock = TWHEEL_CLOCK_BOOTTIME, .backend = TWHEEL_BACKEND_KERNEL },
		{ .clock = TWHEEL_CLOCK_BOOTTIME, .backend = TWHEEL_BACKEND_EMBEDDED },
		{ .clock = TWHEEL_CLOCK_REALTIME, .backend = TWHEEL_BACKEND_KERNEL },
		{ .clock = TWHEEL_CLOCK_REALTIME, .backend = TWHEEL_BACKEND_EMBEDDED },
		{ .clock = TWHEEL_CLOCK_MONOTONIC, .backend = TWHEEL_BACKEND_KERNEL },
		{ .clock = TWHEEL_CLOCK_MONOTONIC, .backend = TWHEEL_BACKEND_EMBEDDED },
	};
	struct twheel *wheels[ARRAY_SIZE(options)];
	int64_t start = now_ns();

	for (int i = 0; i < ARRAY_SIZE(options); i++) {
		ASSERT_EQ(0, twheel_open(&wheels[i], &options[i]));
		ASSERT_EQ(0, twheel_add(wheels[i], 1, DELAY));
	}
	ASSERT_EQ(0, write_file("/sys/class/rtc/rtc0/wakealarm", "+7"));
	ASSERT_EQ(0, write_file("/sys/power/state", "mem"));

	/* By poll, so that it is the kernel that notices, and not the read. */
	for (int i = 0; i < ARRAY_SIZE(options); i++) {
		struct pollfd pollfd = { .fd = twheel_fd(wheels[i]), .events = POLLIN };
		struct twheel_event event;

		while (poll(&pollfd, 1, 20000) == 1 && !twheel_wait(wheels[i], &event, 1, 0))
			;
		ASSERT_EQ(POLLIN, pollfd.revents);
		ASSERT_LE(event.deadline, twheel_now(wheels[i]));
		if (options[i].clock != TWHEEL_CLOCK_MONOTONIC)
			REQUIRE(now_ns() < start + DELAY - SEC);
		else
			REQUIRE(now_ns() >= start + DELAY);
	}
}

TEST_HARNESS_MAIN
