// SPDX-License-Identifier: GPL-2.0
/* Memory and counts follow the timers. What takes time to show is in timing/memory.c. */

#include <sys/resource.h>

#include "backends.h"

#define MIB	(1 << 20)

static struct twheel_stats stats_of(struct twheel *wheel)
{
	struct twheel_stats stats;

	if (twheel_get_stats(wheel, &stats))
		abort();
	return stats;
}

static uint64_t entries_of(struct twheel *wheel)
{
	struct twheel_stats stats = stats_of(wheel);
	uint64_t entries = 0;

	for (int i = 0; i < stats.level_count; i++)
		entries += stats.levels[i].timers;
	return entries;
}

/* Without giving back, these would take over 20 MiB. */
#define RISING_KEYS	600000
/* Reading the statistics ends cancelled timers, so it is done rarely. */
#define LOOK_EVERY	200000

TEST_F(wheel, rising_keys_that_expire)
{
	struct twheel_event events[100];

	OPEN();
	for (long key = 0; key < scaled(RISING_KEYS); key += 100) {
		for (int i = 0; i < 100; i++)
			REQUIRE_EQ(0, twheel_add(W, KEY(key + i), MS));
		ASSERT_EQ(0, twheel_advance(W, MS));
		ASSERT_EQ(100, twheel_wait(W, events, 100, 0));
		if (key % 10000 == 0)
			REQUIRE(stats_of(W).memory < 8 * MIB);
	}
}

TEST_F(wheel, rising_keys_that_are_cancelled_a_day_early)
{
	OPEN();
	for (long key = 1; key <= scaled(RISING_KEYS); key++) {
		ASSERT_EQ(0, twheel_add(W, KEY(key), 24 * HOUR));
		if (key > 100)
			REQUIRE_EQ(1, twheel_cancel(W, KEY(key - 100)));
		if (key % scaled(LOOK_EVERY) == 0)
			REQUIRE(stats_of(W).memory < 8 * MIB);
	}
	ASSERT_EQ(100, stats_of(W).timers);
}

TEST_F(wheel, replacing_one_timer_for_ever_takes_no_more_memory)
{
	OPEN();
	for (long i = 0; i < scaled(100000); i++)
		REQUIRE_EQ(i > 0, twheel_add_periodic(W, KEY(1), HOUR + i * SEC, HOUR));
	ASSERT_GT(MIB / 8, stats_of(W).memory);
}

TEST_F(wheel, cancelling_or_querying_unknown_keys_allocates_nothing)
{
	uint64_t before;

	OPEN();
	before = stats_of(W).memory;
	for (long i = 0; i < scaled(16384); i++) {
		ASSERT_EQ(0, twheel_cancel(W, KEY(i * 256)));
		ASSERT_EQ(0, twheel_query(W, KEY(i * 256), NULL));
	}
	ASSERT_EQ(before, stats_of(W).memory);
}

TEST_F(wheel, cancelled_timers_are_not_counted)
{
	OPEN();
	for (int i = 0; i < 1000; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(i), HOUR));
	ASSERT_EQ(1000, stats_of(W).timers);
	for (int i = 0; i < 1000; i++)
		REQUIRE_EQ(1, twheel_cancel(W, KEY(i)));
	if (!variant->backend) {
		char file[32];

		sprintf(file, "fdinfo/%d", twheel_fd(W));
		ASSERT_EQ(0, proc_number(getpid(), file, "twheel-timers:"));
	}
	ASSERT_EQ(0, stats_of(W).timers);
}

/* An entry that has been dropped cannot be passed again. */
TEST_F(wheel, the_search_for_the_next_deadline_drops_what_it_passes)
{
	int64_t next;

	OPEN();
	for (int i = 0; i < 10000; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(i), 30 * SEC + i * 10 * MS));
	for (int i = 0; i < 9999; i++)
		REQUIRE_EQ(1, twheel_cancel(W, KEY(i)));
	ASSERT_EQ(1, twheel_next_deadline(W, &next));
	ASSERT_EQ(30 * SEC + 9999 * 10 * MS, next);
	ASSERT_EQ(1, entries_of(W));
}

/* The sanitizers make mlockall() do nothing, and on the host this may not be root. */
#ifndef EMBEDDED_ONLY
TEST_F(wheel, a_program_that_locks_its_memory_locks_only_what_it_uses)
{
	long before;

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * MIB, 8 * MIB }));
	ASSERT_EQ(0, become(USER));
	ASSERT_EQ(0, mlockall(MCL_FUTURE));
	before = proc_number(getpid(), "status", "VmRSS:");
	OPEN();
	ASSERT_EQ(0, twheel_add(W, KEY(1), MS));
	ASSERT_EQ(1, twheel_add(W, KEY(1), 2 * MS));
	FIRES_AT(2 * MS, 1, 2 * MS);
	ASSERT_GT(1024, proc_number(getpid(), "status", "VmLck:"));
	ASSERT_GT(before + 2048, proc_number(getpid(), "status", "VmRSS:"));
}
#endif

TEST_HARNESS_MAIN
