// SPDX-License-Identifier: GPL-2.0
/* Every allocation and every user copy fails in turn. Needs the debug kernel. */

#include "device.h"

#define KNOB(name)	"/sys/kernel/debug/" name

static int fail_nth_fd;
static bool injected;

static void fail_nth(int nth)
{
	char text[16];

	if (pwrite(fail_nth_fd, text, sprintf(text, "%d", nth), 0) < 0)
		abort();
}

/* Disarm, and note whether the fault happened. Reading the knob can be what fails. */
static long disarm(long result)
{
	char left[16] = {};

	injected = pread(fail_nth_fd, left, sizeof(left) - 1, 0) > 0 && !atoi(left);
	while (pwrite(fail_nth_fd, "0", 1, 0) < 0)
		;
	return result;
}

#define FAILING(nth, call)	(fail_nth(nth), disarm(call))
#define CLEAN_ERROR(result)	REQUIRE((result) == -ENOMEM || (result) == -EFAULT)

FIXTURE(faults) {
	int failures;
};

FIXTURE_SETUP(faults)
{
	static const char *const knobs[] = {
		KNOB("failslab/ignore-gfp-wait"), KNOB("failslab/verbose"),
		KNOB("fail_page_alloc/ignore-gfp-wait"), KNOB("fail_page_alloc/min-order"),
		KNOB("fail_page_alloc/ignore-gfp-highmem"), KNOB("fail_page_alloc/verbose"),
		KNOB("fail_usercopy/verbose"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++)
		REQUIRE_EQ(0, write_file(knobs[i], "0"));
	fail_nth_fd = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_LE(0, fail_nth_fd);
	/* Or the fault would be spent on this process's own pages. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
}

FIXTURE_TEARDOWN(faults)
{
	EXPECT_LE(3, self->failures);
}

#define for_each_fault(nth)	for (int nth = 1; nth == 1 || injected; nth++)

TEST_F(faults, open_and_setup)
{
	for_each_fault(nth) {
		int fd = FAILING(nth, open_device(MANUAL()));

		if (fd < 0) {
			CLEAN_ERROR(fd);
			self->failures++;
		}
		close(fd);
	}
}

TEST_F(faults, a_failed_setup_can_be_repeated)
{
	for_each_fault(nth) {
		int fd = open_device(NULL);

		if (FAILING(nth, call(fd, TWHEEL_IOC_SETUP, MANUAL()))) {
			ASSERT_EQ(0, call(fd, TWHEEL_IOC_SETUP, MANUAL()));
			self->failures++;
		}
		ASSERT_EQ(0, add(fd, 1, 0));
		ASSERT_EQ(1, drain(fd));
		close(fd);
	}
}

TEST_F(faults, a_failed_add_changes_nothing)
{
	static const uint64_t keys[] = { 1, 2, 3000000, LARGE };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		for_each_fault(nth) {
			struct twheel_op op =
				*ADD(.key = keys[i], .time_ns = MS, .period_ns = HOUR);
			int fd = open_device(MANUAL()), result;

			ASSERT_EQ(0, add(fd, 1, SEC));
			result = FAILING(nth, call(fd, TWHEEL_IOC_ADD, &op));
			if (result < 0) {
				CLEAN_ERROR(result);
				self->failures++;
			}
			ASSERT_EQ(0, advance(fd, MS));
			ASSERT_EQ(result >= 0, drain(fd));
			ASSERT_EQ(0, advance(fd, SEC));
			ASSERT_EQ(result != 1, drain(fd));
			close(fd);
		}
	}
}

TEST_F(faults, a_batch_reports_each_failure)
{
	static struct twheel_op ops[600];

	for_each_fault(nth) {
		int fd = open_device(MANUAL()), done, added = 0;

		for (int i = 0; i < 600; i++)
			ops[i] = *ADD(.key = LARGE + i, .time_ns = MS);
		done = FAILING(nth, batch(fd, ops, 600));
		for (int i = 0; i < done; i++)
			added += !ops[i].result;
		self->failures += added < 600;
		ASSERT_EQ(0, advance(fd, MS));
		ASSERT_EQ(added, drain(fd));
		close(fd);
	}
}

TEST_F(faults, a_failed_read_loses_nothing)
{
	static struct twheel_event events[100];

	for_each_fault(nth) {
		int fd = open_device(MANUAL()), taken;

		ASSERT_EQ(0, apply_to_many(fd, ADD(), 100, 1));
		taken = FAILING(nth, take(fd, events, 100, 0));
		self->failures += injected;
		ASSERT_EQ(100, (taken < 0 ? 0 : taken) + drain(fd));
		close(fd);
	}
}

/* Pages come and go under the library's feet: in the wheel, and for its page tables. */
TEST_F(faults, growing_and_giving_back_lose_no_timer)
{
	for_each_fault(nth) {
		struct twheel_options options = { .clock = TWHEEL_CLOCK_MANUAL };
		int added = 0, results[40];
		struct twheel *wheel;

		ASSERT_EQ(0, twheel_open(&wheel, &options));
		/* A fault that finds no memory for a page table would kill the process. */
		ASSERT_EQ(0, twheel_add(wheel, 0, HOUR));
		ASSERT_EQ(1, twheel_add(wheel, 0, 2 * HOUR));
		fail_nth(nth);
		for (int i = 0; i < 40; i++)
			results[i] = twheel_add(wheel, 1 + i * 20, (1 + i) * MS);
		disarm(0);
		for (int i = 0; i < 40; i++) {
			if (results[i])
				CLEAN_ERROR(results[i]);
			added += !results[i];
		}
		self->failures += injected;
		ASSERT_EQ(0, twheel_advance(wheel, SEC));
		ASSERT_EQ(added, drain(twheel_fd(wheel)));
		twheel_close(wheel);
	}
}

TEST_F(faults, a_failed_publish_leaves_no_name)
{
	for_each_fault(nth) {
		int fd = open_device(MANUAL());
		int result = FAILING(nth, name_call(fd, TWHEEL_IOC_PUBLISH, "faults", 0));

		self->failures += result < 0;
		ASSERT_EQ(result < 0 ? -ENOENT : 0, sys(access("/dev/twheel-faults", F_OK)));
		ASSERT_EQ(result < 0 ? -ENOENT : 0,
			  name_call(fd, TWHEEL_IOC_UNPUBLISH, "faults", 0));
		close(fd);
	}
}

TEST_HARNESS_MAIN
