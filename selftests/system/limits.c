// SPDX-License-Identifier: GPL-2.0
/* The caps per user, and the cgroup's. */

#include <sched.h>
#include <sys/sysinfo.h>

#include "cgroup.h"
#include "device.h"

#define PARAMETER(name)	"/sys/module/twheel/parameters/" name

FIXTURE(limits) {
	char wheels[16], mb[16], total_mb[16];
};

FIXTURE_SETUP(limits)
{
	snprintf(self->wheels, sizeof(self->wheels), "%.15s",
		 read_file(PARAMETER("max_user_wheels")));
	snprintf(self->mb, sizeof(self->mb), "%.15s", read_file(PARAMETER("max_user_mb")));
	snprintf(self->total_mb, sizeof(self->total_mb), "%.15s",
		 read_file(PARAMETER("max_total_mb")));
	ASSERT_EQ(0, cgroup_enter());
}

FIXTURE_TEARDOWN(limits)
{
	EXPECT_EQ(0, setresuid(0, 0, 0));
	EXPECT_EQ(0, write_file(PARAMETER("max_user_wheels"), self->wheels));
	EXPECT_EQ(0, write_file(PARAMETER("max_user_mb"), self->mb));
	EXPECT_EQ(0, write_file(PARAMETER("max_total_mb"), self->total_mb));
	EXPECT_EQ(0, cgroup_leave());
}

/* The teardown can still go back to root. */
#define ACT_AS(uid) do {			\
	ASSERT_EQ(0, setresuid(0, 0, 0));	\
	ASSERT_EQ(0, setresuid(uid, uid, 0));	\
} while (0)

TEST_F(limits, wheels_per_user)
{
	int fd;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_wheels"), "3"));
	ACT_AS(USER);
	for (int i = 0; i < 3; i++) {
		fd = open_device(NULL);
		ASSERT_LE(0, fd);
	}
	ASSERT_EQ(-EMFILE, open_device(NULL));
	close(fd);
	ASSERT_LE(0, open_device(NULL));
	ACT_AS(USER + 1);
	ASSERT_LE(0, open_device(NULL));
}

TEST_F(limits, a_name_can_be_removed_at_the_cap)
{
	int fd = open_device(NULL);

	ASSERT_EQ(0, name_call(fd, TWHEEL_IOC_PUBLISH, "last", 0));
	close(fd);
	ASSERT_EQ(0, write_file(PARAMETER("max_user_wheels"), "1"));
	EXPECT_EQ(-EMFILE, open_device(NULL));
	EXPECT_EQ(-ENOENT, twheel_unpublish("other"));
	ASSERT_EQ(0, twheel_unpublish("last"));
}

/* Root gives the namespace another uid, as newuidmap would. */
TEST_F(limits, a_user_namespace_counts_as_its_owner)
{
	char path[32];
	pid_t child;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_wheels"), "1"));
	child = SPAWN(become(USER) || open_device(NULL) < 0 || unshare(CLONE_NEWUSER) ||
		      raise(SIGSTOP) || setuid(5) ? 0 : -open_device(NULL));
	waitpid(child, NULL, WUNTRACED);
	sprintf(path, "/proc/%d/uid_map", child);
	EXPECT_EQ(0, write_file(path, "5 2000 1"));
	kill(child, SIGCONT);
	ASSERT_EQ(EMFILE, reap(child));
}

TEST_F(limits, memory_per_user)
{
	struct twheel *wheel;
	uint64_t key = 0;
	int result;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "2"));
	ACT_AS(USER);
	ASSERT_EQ(0, twheel_open(&wheel, &(struct twheel_options){ .clock = TWHEEL_CLOCK_MANUAL }));
	/* Through the library, which touches each cell first: an errno, and no SIGBUS. */
	while (!(result = twheel_add(wheel, key, MS)))
		key += 1000;
	ASSERT_EQ(-EDQUOT, result);
	ASSERT_EQ(0, twheel_cancel(wheel, key + 50000));
	ASSERT_EQ(-EDQUOT, twheel_add(wheel, LARGE, MS));
	ASSERT_EQ(-EDQUOT, open_device(SETTINGS()));
	ASSERT_GE(2 << 20, stats_of(twheel_fd(wheel)).memory);
	ASSERT_LT(1 << 20, stats_of(twheel_fd(wheel)).memory);
	ASSERT_EQ(1, add(twheel_fd(wheel), 0, MS));

	/* Another user has another cap. The cell that could not be had is there for it. */
	ACT_AS(USER + 1);
	ASSERT_EQ(0, twheel_add(wheel, key + 50000, MS));
	ASSERT_EQ(1, twheel_add(wheel, key + 50000, 2 * MS));
	ASSERT_EQ(1, twheel_cancel(wheel, key + 50000));
	ASSERT_EQ(0, twheel_advance(wheel, SEC));
	ASSERT_EQ(key / 1000, drain(twheel_fd(wheel)));

	ACT_AS(USER);
	twheel_close(wheel);
	ASSERT_EQ(0, apply_to_many(open_device(MANUAL()), ADD(.time_ns = MS), 30000, 1));
}

TEST_F(limits, the_default_caps_leave_most_memory_to_others)
{
	struct sysinfo info;
	long mib;

	ASSERT_EQ(0, sysinfo(&info));
	mib = (uint64_t)info.totalram * info.mem_unit >> 20;
	ASSERT_GE(1, labs(mib / 8 - atol(self->mb)));
	ASSERT_GE(1, labs(mib / 2 - atol(self->total_mb)));
}

#define FILL(fd)	apply_to_many(fd, ADD(), 1000000, 1)

TEST_F(limits, memory_of_all_ordinary_users)
{
	int fd;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "2"));
	ASSERT_EQ(0, write_file(PARAMETER("max_total_mb"), "3"));
	ACT_AS(USER);
	ASSERT_EQ(-EDQUOT, FILL(open_device(MANUAL())));
	ACT_AS(USER + 1);
	fd = open_device(MANUAL());
	ASSERT_EQ(-EDQUOT, FILL(fd));
	ASSERT_GT(1100 << 10, stats_of(fd).memory);
	ACT_AS(0);
	fd = open_device(MANUAL());
	ASSERT_EQ(-EDQUOT, FILL(fd));
	ASSERT_LT(1900 << 10, stats_of(fd).memory);
}

static int fill_as_user(const char *path)
{
	return become(USER) || FILL(open(path, O_RDWR)) != -EDQUOT;
}

TEST_F(limits, a_producer_pays_only_until_its_jobs_are_taken)
{
	int fd = open_device(MANUAL()), consumer;
	long before = cgroup_mib();

	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "8"));
	ASSERT_EQ(0, name_call(fd, TWHEEL_IOC_PUBLISH, "jobs", 0666));
	EXPECT_EQ(0, reap(SPAWN(fill_as_user("/dev/twheel-jobs"))));
	consumer = open("/dev/twheel-jobs", O_RDWR);
	ASSERT_EQ(0, name_call(fd, TWHEEL_IOC_UNPUBLISH, "jobs", 0));
	ASSERT_LE(before + 7, cgroup_mib());
	ACT_AS(USER);
	ASSERT_EQ(-EDQUOT, open_device(SETTINGS()));

	ASSERT_LT(100000, drain(consumer));
	close(consumer);
	ASSERT_GE(before + 2, cgroup_mib());
	ASSERT_LE(0, open_device(SETTINGS()));
}

/* The log is full when no page can be had, and then each move leaves a stale entry. */
TEST_F(limits, a_full_log_at_the_cap_loses_no_timer)
{
	struct random random = random_seeded(1);
	struct twheel *wheel;
	long count = 0;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "1"));
	ACT_AS(USER);
	ASSERT_EQ(0, twheel_open(&wheel, &(struct twheel_options){ .clock = TWHEEL_CLOCK_MANUAL }));
	while (!twheel_add(wheel, count, 100 * HOUR))
		count++;
	ASSERT_LT(1000, count);
	for (int64_t round = 1; round <= 5; round++)
		for (long key = 0; key < count; key++)
			REQUIRE_EQ(1, twheel_add(wheel, key, (6 - round) * 16 * HOUR -
						 random_magnitude(&random, 45)));
	ASSERT_EQ(0, twheel_advance(wheel, 16 * HOUR));
	ASSERT_EQ(count, drain(twheel_fd(wheel)));
}

TEST_F(limits, cancelling_at_the_cap_makes_room_at_once)
{
	struct twheel *wheel;
	uint64_t key = LARGE;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "1"));
	ACT_AS(USER);
	ASSERT_EQ(0, twheel_open(&wheel, NULL));
	while (!twheel_add(wheel, key, HOUR))
		key++;
	for (uint64_t old = LARGE; old < LARGE + scaled(20000); old++, key++) {
		ASSERT_EQ(1, twheel_cancel(wheel, old));
		ASSERT_EQ(0, twheel_add(wheel, key, HOUR));
	}
}

TEST_F(limits, a_cell_that_was_tried_at_the_cap_opens_once_there_is_memory)
{
	struct twheel_cell *cells;
	int fd, big;

	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "2"));
	ACT_AS(USER);
	fd = open_device(MANUAL());
	big = open_device(MANUAL());
	cells = map_cells(fd, 1 << 16);
	ASSERT_EQ(-EDQUOT, FILL(big));
	ASSERT_EQ(0, cells[7].word);
	ASSERT_EQ(-EDQUOT, add(fd, 7, HOUR));
	close(big);
	ASSERT_EQ(0, add(fd, 7, HOUR));
	ASSERT_EQ(TWHEEL_CELL_OPEN, cells[7].word & TWHEEL_CELL_OPEN);
	ASSERT_EQ(TWHEEL_CELL_VACANT, cells[8].word);
}

TEST_F(limits, a_closed_wheel_is_no_longer_counted)
{
	ASSERT_EQ(0, write_file(PARAMETER("max_user_mb"), "1"));
	ACT_AS(USER);
	/* Enough rounds to reach the cap by leaking the smallest of a wheel's charges. */
	for (int round = 0; round < 1000; round++) {
		int fd = open_device(MANUAL(.direct_keys = 1));

		ASSERT_EQ(0, add(fd, 0, MS));
		close(fd);
	}
}

TEST_F(limits, memory_is_charged_to_the_cgroup)
{
	int fd = open_device(MANUAL()), limit = open(CGROUP "/memory.max", O_WRONLY), result;
	long before = cgroup_mib(), timers;

	ASSERT_EQ(3, write(limit, "16M", 3));
	result = apply_to_many(fd, ADD(.time_ns = MS), 4000, 1000);
	/* At once, before this process needs a page and is killed for it. */
	ASSERT_EQ(3, write(limit, "max", 3));
	ASSERT_EQ(-ENOMEM, result);
	ASSERT_LE(14, cgroup_mib());

	timers = stats_of(fd).timers;
	ASSERT_EQ(0, advance(fd, MS));
	ASSERT_EQ(timers, drain(fd));
	close(fd);
	ASSERT_GE(before + 2, cgroup_mib());
}

TEST_F(limits, ever_new_keys_keep_no_memory)
{
	int fd = open_device(MANUAL());
	long count = scaled(1000000);
	uint64_t memory = 0;

	for (int round = 0; round < 10; round++) {
		uint64_t first = LARGE + round * count;

		ASSERT_EQ(0, apply_to_many(fd, ADD(.key = first, .time_ns = HOUR), count, 1));
		ASSERT_EQ(count, stats_of(fd).timers);
		memory = memory ?: stats_of(fd).memory;
		ASSERT_EQ(0, apply_to_many(fd, CANCEL(.key = first, .flags = TWHEEL_IF_PENDING),
					   count, 1));
		/* Not equal: a slow round gives the wheel time to return memory. */
		ASSERT_GE(memory + (1 << 20), stats_of(fd).memory);
	}
	ASSERT_GE((memory >> 20) + 3, cgroup_mib());
}

TEST_HARNESS_MAIN
