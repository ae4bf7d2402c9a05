// SPDX-License-Identifier: GPL-2.0
/* Memory goes back by itself after a burst. In counted time the waiting is free. */

#include "backends.h"
#include "cgroup.h"

#define MIB	(1 << 20)
#define BURST	scaled(200000)

/* Reading the statistics would end cancelled timers, so this goes by the cgroup. */
static long mib_after_a_minute(struct twheel *wheel)
{
	struct twheel_event event;

	if (twheel_wait(wheel, &event, 1, 60 * SEC))
		abort();
	return cgroup_mib();
}

enum ending { BY_EXPIRY, BY_IOCTL, THROUGH_CELLS, ENDINGS };

static long end_burst(struct twheel *wheel, uint64_t first_key, enum ending ending)
{
	struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL, .flags = TWHEEL_IF_PENDING };
	struct twheel_event events[100];
	long ended = 0;

	while (ending == BY_EXPIRY && ended < BURST)
		ended += twheel_wait(wheel, events, 100, TWHEEL_FOREVER);
	for (cancel.key = first_key; ended < BURST && cancel.key < first_key + BURST; cancel.key++)
		ended += ending == BY_IOCTL ? twheel_apply(wheel, &cancel) :
					      twheel_cancel(wheel, cancel.key);
	return ended;
}

TEST_F(wheel, a_burst_is_given_back_within_a_minute)
{
	struct twheel_stats stats;
	long before;

	ASSERT_EQ(0, cgroup_enter());
	OPEN_REAL();
	ASSERT_EQ(0, twheel_add(W, KEY(0), TWHEEL_NEVER));
	before = cgroup_mib();
	for (enum ending ending = 0; ending < ENDINGS; ending++) {
		int64_t due = twheel_now(W) + (ending == BY_EXPIRY ? 15 * SEC : 24 * HOUR);

		for (long i = 1; i <= BURST; i++)
			REQUIRE_EQ(0, twheel_add_at(W, KEY(i), due + i));
		EXPECT_LE(before + scaled(7), cgroup_mib());
		/* Past the look that the growth itself led to. */
		sleep_ns(12 * SEC);
		EXPECT_EQ(BURST, end_burst(W, KEY(1), ending));
		EXPECT_GE(before + 2, mib_after_a_minute(W));
		EXPECT_EQ(0, twheel_get_stats(W, &stats));
		EXPECT_GT(2 * MIB, stats.memory);
		EXPECT_EQ(1, stats.timers);
	}
	ASSERT_EQ(0, cgroup_leave());
}

#define MAX_USER_MB	"/sys/module/twheel/parameters/max_user_mb"

TEST(cancels_go_through_cells_again_after_a_shortage)
{
	struct twheel_log *log;
	struct twheel *wheel;
	char cap[16];

	snprintf(cap, sizeof(cap), "%.15s", read_file(MAX_USER_MB));
	ASSERT_EQ(0, twheel_open(&wheel, NULL));
	log = mmap(NULL, sizeof(*log), PROT_READ, MAP_SHARED, twheel_fd(wheel), TWHEEL_MAP_LOG);
	ASSERT_EQ(0, write_file(MAX_USER_MB, "0"));
	EXPECT_EQ(-EDQUOT, twheel_add(wheel, 1, HOUR));
	ASSERT_EQ(0, write_file(MAX_USER_MB, cap));
	ASSERT_EQ(TWHEEL_LOG_NO_CANCEL, log->flags);
	sleep_ns(15 * SEC);
	ASSERT_EQ(0, log->flags);
}

TEST_HARNESS_MAIN
