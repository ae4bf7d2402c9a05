// SPDX-License-Identifier: GPL-2.0
/*
 * An ordinary user does the worst that the ABI allows. A lockup panics the kernel.
 * Meanwhile a neighbour's timer must keep firing, and afterwards the memory is back.
 */

#include <sched.h>
#include <sys/resource.h>

#include "cgroup.h"
#include "device.h"

#define MAX_USER_MB	"/sys/module/twheel/parameters/max_user_mb"
#define TINY	.tick_ns = TWHEEL_TICK_MIN, .slots = { 2, 2, 2, 2, 2, 2, 2, 2 }

FIXTURE(abuse) {
	pid_t neighbour;
	long mib;
	char max_user_mb[16];
};

/* Ends only if it is starved for seconds. */
static int keep_time(void)
{
	int fd = open_device(NULL);
	struct twheel_event event;

	while (!add(fd, 1, 10 * MS) && take(fd, &event, 1, TWHEEL_FOREVER) == 1 &&
	       now_ns() - event.deadline < 5 * SEC)
		;
	return 1;
}

FIXTURE_SETUP(abuse)
{
	cpu_set_t one = {};

	/* With no other processor to escape to. */
	CPU_SET(0, &one);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
	self->neighbour = SPAWN(keep_time());
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 }));
	ASSERT_EQ(0, cgroup_enter());
	self->mib = cgroup_mib();
	snprintf(self->max_user_mb, sizeof(self->max_user_mb), "%.15s", read_file(MAX_USER_MB));
	ASSERT_EQ(0, setresuid(USER, USER, 0));
}

FIXTURE_TEARDOWN(abuse)
{
	closefrom(3);
	sleep_ns(50 * MS);
	EXPECT_EQ(0, setresuid(0, 0, 0));
	EXPECT_EQ(0, write_file(MAX_USER_MB, self->max_user_mb));
	EXPECT_EQ(128 + SIGKILL, stop_child(self->neighbour));
	/* Files are freed after a grace period. */
	for (int i = 0; i < 100 && cgroup_mib() > self->mib + 2; i++)
		sleep_ns(100 * MS);
	EXPECT_GE(self->mib + 2, cgroup_mib());
	EXPECT_EQ(0, cgroup_leave());
}

/* For abuses that the default cap on memory would stop. */
static int raise_the_cap(void)
{
	return setresuid(0, 0, 0) || write_file(MAX_USER_MB, "900") || setresuid(USER, USER, 0);
}

TEST_F(abuse, the_smallest_period_costs_nothing_unless_it_is_read)
{
	int fd = open_device(SETTINGS(TINY));
	uint64_t runs;

	ASSERT_EQ(0, apply_to_many(fd, ADD(.period_ns = 1), 1000, 1));
	runs = stats_of(fd).timer_runs;
	sleep_ns(200 * MS);
	ASSERT_EQ(runs, stats_of(fd).timer_runs);
	for (int64_t end = now_ns() + SEC; now_ns() < end;) {
		struct twheel_event events[100];

		ASSERT_LT(0, take(fd, events, 100, TWHEEL_FOREVER));
	}
}

TEST_F(abuse, a_timer_on_each_of_the_smallest_ticks)
{
	int fd = open_device(SETTINGS(TINY));
	int64_t start = now_ns() + 500 * MS;
	long count = scaled(100000);
	struct twheel_stats stats;

	for (long i = 0; i < count; i++)
		REQUIRE_EQ(0, call(fd, TWHEEL_IOC_ADD,
				   ADD(.key = i, .flags = TWHEEL_ABSOLUTE,
				       .time_ns = start + i * TWHEEL_TICK_MIN)));
	while ((stats = stats_of(fd)).ready < count)
		sleep_ns(100 * MS);
	ASSERT_LE(stats.moves, count * (stats.level_count - 1));
}

TEST_F(abuse, deadlines_in_the_past_in_a_loop)
{
	int fd = open_device(SETTINGS(TINY));

	for (long i = 0; i < scaled(200000); i++)
		REQUIRE_EQ(i > 0, add(fd, 1, -i));
	ASSERT_EQ(0, stats_of(fd).timer_runs + stats_of(fd).worker_runs);
}

TEST_F(abuse, keys_that_collide_in_simple_hashes)
{
	static const uint64_t strides[] = {
		UINT64_C(1) << 32, UINT64_C(1) << 44, 0x100000001, 0xf1de83e19937733d,
	};
	long count = scaled(200000);

	for (size_t i = 0; i < ARRAY_SIZE(strides); i++) {
		int fd = open_device(MANUAL());

		ASSERT_EQ(0,
			  apply_to_many(fd, ADD(.key = LARGE, .time_ns = MS), count, strides[i]));
		ASSERT_EQ(0, advance(fd, MS));
		ASSERT_EQ(count, drain(fd));
	}
}

TEST_F(abuse, sparse_small_keys_meet_the_cap)
{
	int result;

	/* An eighth of the machine's memory, which takes a while to clear. */
	do {
		int fd = open_device(SETTINGS(.direct_keys = TWHEEL_DIRECT_KEYS_MAX));

		result = fd < 0 ? fd : apply_to_many(fd, ADD(.time_ns = HOUR), 20000, 256);
	} while (!result);
	ASSERT_EQ(-EDQUOT, result);
}

TEST_F(abuse, as_many_wheels_as_allowed_on_one_tick)
{
	int fds[4096];

	ASSERT_EQ(0, raise_the_cap());
	for (int i = 0; i < 4096; i++) {
		fds[i] = open_device(SETTINGS(.tick_ns = SEC));
		ASSERT_LE(0, fds[i]);
	}
	ASSERT_EQ(-EMFILE, open_device(NULL));
	for (int i = 0; i < 4096; i++)
		REQUIRE_EQ(0, apply_to_many(fds[i], ADD(.time_ns = 1), scaled(300), 1));
	for (int i = 0; i < 4096; i++)
		while (stats_of(fds[i]).ready < scaled(300))
			sleep_ns(100 * MS);
}

TEST_F(abuse, a_million_timers_on_one_tick)
{
	int fd = open_device(NULL);
	long count = scaled(1000000);

	ASSERT_EQ(0, apply_to_many(fd, ADD(.time_ns = now_ns() + 2 * SEC, .flags = TWHEEL_ABSOLUTE),
				   count, 1));
	while (stats_of(fd).ready < count)
		sleep_ns(100 * MS);
	ASSERT_EQ(count, drain(fd));
}

TEST_F(abuse, closing_ten_million)
{
	int fd = open_device(SETTINGS(.direct_keys = 1 << 24));

	ASSERT_EQ(0, raise_the_cap());
	ASSERT_EQ(0, apply_to_many(fd, ADD(.time_ns = HOUR), scaled(10000000), 1));
	ASSERT_LE(scaled(350), cgroup_mib());
	ASSERT_EQ(0, close(fd));
}

TEST_HARNESS_MAIN
