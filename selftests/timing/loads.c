// SPDX-License-Identifier: GPL-2.0
/* Promises that hold on a busy machine. These run in counted time, on one processor. */

#include <sched.h>

#include "device.h"

#define TRACING		"/sys/kernel/tracing/"
#define HOLDS		TRACING "events/twheel/twheel_longest_hold/enable"
/* The debug kernel's checkers make every instruction count for many. */
#define SLOWDOWN	env_number("TWHEEL_SLOWDOWN", 1)

static int real_time(int priority)
{
	return sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority });
}

static void sleep_until(int64_t time)
{
	struct timespec until = { time / SEC, time % SEC };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* At a real-time priority that is above every ordinary thread of the kernel's. */
static int compute(int64_t from, int64_t to)
{
	if (real_time(10))
		return 1;
	sleep_until(from);
	while (now_ns() < to)
		for (int i = 0; i < 1000; i++)
			asm volatile("");
	return 0;
}

static int64_t slot_start_after(int64_t delay)
{
	return (now_ns() + delay) / (256 * MS) * (256 * MS);
}

/* The timers need several runs to cascade, at a time when no worker can run. */
TEST(a_real_time_process_does_not_stall_a_wheel)
{
	ASSERT_EQ(0, real_time(50));
	for (int polls = 0; polls <= 1; polls++) {
		struct pollfd wheel = { .fd = open_device(NULL), .events = POLLIN };
		int64_t due = slot_start_after(2 * SEC) + MS;
		pid_t hog = SPAWN(compute(due - 300 * MS, due + 100 * MS));
		struct twheel_event event;

		for (int i = 0; i < 1000; i++)
			REQUIRE_EQ(0, call(wheel.fd, TWHEEL_IOC_ADD,
					   ADD(.key = i, .time_ns = due + i * 200 * US,
					       .flags = TWHEEL_ABSOLUTE)));
		if (polls)
			REQUIRE_EQ(1, poll(&wheel, 1, -1));
		else
			REQUIRE_EQ(EVENT_SIZE, read(wheel.fd, &event, sizeof(event)));
		ASSERT_GT(due + 2 * MS, now_ns());
		ASSERT_EQ(128 + SIGKILL, stop_child(hog));
		close(wheel.fd);
	}
}

/* A poller cannot help, so the alarms alone have to get past the cancelled timers. */
TEST(a_backlog_is_worked_off_with_no_worker)
{
	struct pollfd wheel = { .fd = open_device(NULL), .events = POLLIN };
	struct twheel_cell *cells = map_cells(wheel.fd, 1 << 20);
	int64_t due = (now_ns() + 400 * MS) / MS * MS;
	pid_t hog;

	ASSERT_EQ(0, real_time(50));
	ASSERT_EQ(0,
		  apply_to_many(wheel.fd, ADD(.time_ns = due, .flags = TWHEEL_ABSOLUTE), 3000, 1));
	hog = SPAWN(compute(due - 20 * MS, due + 500 * MS));
	sleep_until(due - 10 * MS);
	for (int i = 0; i < 2999; i++)
		cells[i].word &= ~TWHEEL_CELL_ARMED;
	ASSERT_EQ(1, poll(&wheel, 1, -1));
	ASSERT_GT(due + 3 * MS * SLOWDOWN, now_ns());
	ASSERT_EQ(128 + SIGKILL, stop_child(hog));
}

TEST(a_crowd_that_was_cancelled_in_good_time_delays_nobody)
{
	int fd = open_device(NULL);
	struct twheel_cell *cells = map_cells(fd, 4 << 20);
	int64_t due = slot_start_after(3 * SEC) + 255 * MS;
	long count = scaled(200000);
	struct twheel_event event;

	ASSERT_EQ(0, apply_to_many(fd, ADD(.time_ns = due, .flags = TWHEEL_ABSOLUTE), count, 1));
	sleep_until(due - 200 * MS);
	for (long i = 0; i < count - 1; i++)
		cells[i].word &= ~TWHEEL_CELL_ARMED;
	ASSERT_EQ(1, take(fd, &event, 1, TWHEEL_FOREVER));
	ASSERT_GT(due + 2 * MS * SLOWDOWN, now_ns());
}

TEST(an_event_in_hand_does_not_wait_for_a_backlog)
{
	int fd = open_device(SETTINGS(.tick_ns = 100 * MS));
	struct twheel_cell *cells = map_cells(fd, 4 << 20);
	struct twheel_event events[64];
	int64_t due = (now_ns() + 2 * SEC) / SEC * SEC, start;

	ASSERT_EQ(0, real_time(50));
	ASSERT_EQ(0, apply_to_many(fd, ADD(.key = 1, .time_ns = due, .flags = TWHEEL_ABSOLUTE),
				   scaled(100000), 1));
	ASSERT_EQ(0, call(fd, TWHEEL_IOC_ADD,
			  ADD(.time_ns = due - 100 * MS, .flags = TWHEEL_ABSOLUTE)));
	sleep_until(due - 80 * MS);
	for (long i = 1; i <= scaled(100000); i++)
		cells[i].word &= ~TWHEEL_CELL_ARMED;
	sleep_until(due);
	start = now_ns();
	ASSERT_EQ(1, take(fd, events, 64, 0));
	ASSERT_GT(start + MS * SLOWDOWN, now_ns());
}

static int fill_many_wheels(int64_t due)
{
	const struct twheel_op *op = ADD(.time_ns = due, .flags = TWHEEL_ABSOLUTE);

	if (become(USER))
		return 1;
	for (int i = 0; i < scaled(500); i++)
		if (apply_to_many(open_device(NULL), op, 256, 1))
			return 1;
	if (now_ns() > due - SEC)
		return 1;
	sleep_until(due + SEC);
	return 0;
}

/* Each wheel's own run would add up to about 10 ms. */
TEST(one_users_wheels_do_not_hold_a_processor)
{
	int64_t due = slot_start_after(4 * SEC) + 100 * MS, worst = 0;
	pid_t user = SPAWN(fill_many_wheels(due));

	ASSERT_EQ(0, real_time(40));
	for (int64_t time = due - 400 * MS + 100 * US; time < due + 100 * MS; time += MS) {
		sleep_until(time);
		if (now_ns() - time > worst)
			worst = now_ns() - time;
	}
	ASSERT_EQ(0, reap(user));
	ASSERT_GT(3 * MS * (SLOWDOWN > 1 ? 3 : 1), worst);
}

static long long longest_hold(void)
{
	FILE *trace = fopen(TRACING "trace", "r");
	long long longest = 0;
	char line[256];

	while (fgets(line, sizeof(line), trace))
		if (strstr(line, " ns=") && atoll(strstr(line, " ns=") + 4) > longest)
			longest = atoll(strstr(line, " ns=") + 4);
	fclose(trace);
	return longest;
}

/* Growth, drains, counting, searching, cascades, a storm, clearing and giving back. */
static void exercise_lock(uint64_t first_key, long count)
{
	struct random random = random_seeded(1);
	struct twheel_event events[500];
	struct twheel_stats stats;
	struct twheel *wheel;
	int64_t due, next;

	CHECK_EQ(0, twheel_open(&wheel, NULL));
	due = now_ns() + 40 * SEC;
	for (long i = 0; i < count; i++)
		CHECK_EQ(0, twheel_add_at(wheel, first_key + i,
					  due + (i % 4 ? 0 : random_magnitude(&random, 50))));
	for (long i = 0; i < count / 2; i++)
		CHECK_EQ(1, twheel_cancel(wheel, first_key + i));
	CHECK_EQ(1, twheel_next_deadline(wheel, &next));
	CHECK_EQ(0, twheel_get_stats(wheel, &stats));
	for (long left = count / 4; left > 0;)
		left -= twheel_wait(wheel, events, ARRAY_SIZE(events), TWHEEL_FOREVER);
	CHECK_EQ(0, twheel_clear(wheel));
	sleep_ns(30 * SEC);
	twheel_close(wheel);
}

/* Without a bound these would be millions. Interrupts that come during a hold count too. */
TEST(no_hold_of_the_lock_grows_with_the_timers)
{
	ASSERT_EQ(0, sys(close(open(TRACING "trace", O_WRONLY | O_TRUNC))));
	ASSERT_EQ(0, write_file(HOLDS, "1"));
	exercise_lock(0, scaled(200000));
	exercise_lock(LARGE, scaled(100000));
	ASSERT_EQ(0, write_file(HOLDS, "0"));
	ASSERT_LT(5000, longest_hold());
	ASSERT_GT(50000 * SLOWDOWN, longest_hold());
}

TEST_HARNESS_MAIN
