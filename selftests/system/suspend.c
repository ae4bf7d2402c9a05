// SPDX-License-Identifier: GPL-2.0
/* Not among the timing tests, because counted time stands still while the machine sleeps. */

#include "util.h"

TEST(only_boottime_counts_a_suspend)
{
	/* Going to sleep and waking must take less than this. */
	int seconds = env_number("TWHEEL_SLOWDOWN", 1) > 1 ? 20 : 6;
	struct twheel *wheels[4];
	int64_t slept;
	char alarm[8];

	for (int i = 0; i < 4; i++) {
		struct twheel_options options = { .backend = i / 2, .clock = i % 2 };

		ASSERT_EQ(0, twheel_open(&wheels[i], &options));
	}
	slept = clock_ns(CLOCK_BOOTTIME) - now_ns();
	snprintf(alarm, sizeof(alarm), "+%d", seconds + 1);
	ASSERT_EQ(0, write_file("/sys/class/rtc/rtc0/wakealarm", alarm));
	for (int i = 0; i < 4; i++)
		REQUIRE_EQ(0, twheel_add(wheels[i], 1, seconds * SEC));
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
		while (poll(&pollfd, 1, 60000) == 1 && !twheel_wait(wheel, &event, 1, 0))
			;
		ASSERT_EQ(POLLIN, pollfd.revents);
		ASSERT_LE(event.deadline, twheel_now(wheel));
		ASSERT_EQ(i < 2, now_ns() < monotonic_due - MS);
	}
}

TEST_HARNESS_MAIN
