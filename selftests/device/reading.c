// SPDX-License-Identifier: GPL-2.0
/* Taking events: bad buffers, signals, and who is woken. */

#include <sys/epoll.h>
#include <sys/uio.h>

#include "device.h"
#include "syscalls.h"

#define READERS	6

FIXTURE(device) {
	int fd;
	struct twheel_event events[256];
};

FIXTURE_SETUP(device)
{
	self->fd = open_device(MANUAL());
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(device)
{
	close(self->fd);
}

#define READ(buffer, size)	sys(read(self->fd, buffer, size))

TEST_F(device, only_whole_events_are_read)
{
	struct iovec parts[] = { { self->events, 40 }, { (char *)self->events + 40, 30 } };

	fcntl(self->fd, F_SETFL, O_NONBLOCK);
	ASSERT_EQ(-EAGAIN, READ(self->events, EVENT_SIZE));
	ASSERT_EQ(0, apply_to_many(self->fd, ADD(), 4, 1));
	ASSERT_EQ(-EINVAL, READ(self->events, EVENT_SIZE - 1));
	ASSERT_EQ(EVENT_SIZE, READ(self->events, 2 * EVENT_SIZE - 1));
	ASSERT_EQ(2 * EVENT_SIZE, readv(self->fd, parts, 2));
	ASSERT_TRUE(self->events[0].key == 1 && self->events[1].key == 2);

	ASSERT_TRUE(readable(self->fd));
	ASSERT_EQ(1, cancel(self->fd, 3));
	ASSERT_FALSE(readable(self->fd));
	ASSERT_EQ(-EAGAIN, READ(self->events, EVENT_SIZE));
}

TEST_F(device, a_bad_buffer_loses_nothing)
{
	size_t page = getpagesize();
	char *edge = (char *)shared_memory(2 * page) + page;

	munmap(edge, page);
	ASSERT_EQ(0, apply_to_many(self->fd, ADD(.key = LARGE), 100, 1));
	ASSERT_EQ(-EFAULT, READ(edge, page));
	ASSERT_EQ(-EFAULT, READ(edge - 31, page));
	ASSERT_EQ(-EFAULT, take(self->fd, edge - 8, 10, TWHEEL_FOREVER));
	ASSERT_EQ(3 * EVENT_SIZE, READ(edge - 3 * EVENT_SIZE - 16, page));
	ASSERT_EQ(30, take(self->fd, edge - 30 * EVENT_SIZE - 1, 100, 0));
	mprotect(edge - page, page, PROT_READ);
	ASSERT_EQ(-EFAULT, READ(edge - page, page));

	ASSERT_EQ(67 * EVENT_SIZE, READ(self->events, sizeof(self->events)));
	for (int i = 0; i < 67; i++)
		REQUIRE_EQ(LARGE + 33 + i, self->events[i].key);
}

TEST_F(device, a_buffer_is_faulted_in)
{
	struct twheel_event *fresh = (void *)((char *)shared_memory(1 << 20) + 8);
	struct twheel_cell *cells = map_cells(self->fd, 1 << 20);

	ASSERT_EQ(0, apply_to_many(self->fd, ADD(), 5001, 1));
	ASSERT_EQ(5000 * EVENT_SIZE, READ(fresh, 5000 * EVENT_SIZE));
	for (int i = 0; i < 5000; i++)
		REQUIRE_EQ(i, fresh[i].key);
	/* This fault comes back into the wheel, and takes its lock. */
	ASSERT_EQ(EVENT_SIZE, READ(&cells[60000], EVENT_SIZE));
	ASSERT_EQ(5000, cells[60000].word);
}

static int read_in_order(int fd, int total)
{
	struct twheel_event event;
	int interrupted = 0;

	for (int key = 0; key < total;) {
		int result =
			key % 2 ? take(fd, &event, 1, HOUR) : sys(read(fd, &event, EVENT_SIZE));

		if (result == -EINTR)
			interrupted++;
		else if (result <= 0 || event.key != key++)
			return 1;
	}
	return interrupted ? 0 : 2;
}

static int rain_signals_on(pid_t pid)
{
	while (!kill(pid, SIGUSR1))
		sleep_ns(100 * US);
	return 0;
}

TEST_F(device, a_rain_of_signals_loses_nothing)
{
	int total = scaled(2000);
	pid_t reader, rain;

	catch_signal(SIGUSR1, 0);
	reader = SPAWN(read_in_order(self->fd, total));
	await_sleep(reader);
	rain = SPAWN(rain_signals_on(reader));
	sleep_ns(200 * MS);
	for (int key = 0; key < total; key++) {
		ASSERT_EQ(0, add(self->fd, key, 0));
		sleep_ns(key % 8 * 30 * US);
	}
	waitid(P_PID, reader, NULL, WEXITED | WNOWAIT);
	stop_child(rain);
	ASSERT_EQ(0, reap(reader));
}

TEST_F(device, a_read_restarts_and_a_wait_keeps_its_time)
{
	struct twheel_wait_args *args = shared_memory(sizeof(*args));
	pid_t child;

	catch_signal(SIGUSR1, SA_RESTART);
	child = SPAWN(READ(self->events, EVENT_SIZE));
	await_sleep(child);
	kill(child, SIGUSR1);
	await_sleep(child);
	ASSERT_EQ(0, add(self->fd, 1, 0));
	ASSERT_EQ(EVENT_SIZE, reap(child));

	*args = (struct twheel_wait_args){ (uintptr_t)self->events, HOUR, .count = 1 };
	child = SPAWN(-call(self->fd, TWHEEL_IOC_WAIT, args));
	await_sleep(child);
	kill(child, SIGSTOP);
	waitpid(child, NULL, WUNTRACED);
	kill(child, SIGCONT);
	await_sleep(child);
	kill(child, SIGUSR1);
	ASSERT_EQ(EINTR, reap(child));
	ASSERT_TRUE(args->timeout_ns < HOUR - 20 * MS && args->timeout_ns > HOUR / 2);
}

TEST_F(device, a_wait_times_out_in_real_time)
{
	int64_t start = now_ns();

	fcntl(self->fd, F_SETFL, O_NONBLOCK);
	ASSERT_EQ(0, take(self->fd, self->events, 1, INT64_MIN));
	ASSERT_EQ(0, take(self->fd, self->events, 1, 30 * MS));
	ASSERT_LE(start + 30 * MS, now_ns());
}

static long wakeups(const pid_t *readers)
{
	long total = 0;

	for (int i = 0; i < READERS; i++) {
		await_sleep(readers[i]);
		total += proc_number(readers[i], "status", "\nvoluntary_ctxt_switches:");
	}
	return total;
}

static int read_forever(int fd, int number)
{
	struct twheel_event event;

	while (number % 2 ? read(fd, &event, EVENT_SIZE) > 0 : take(fd, &event, 1, HOUR) > 0)
		;
	return 1;
}

TEST_F(device, one_event_wakes_one_reader_and_housekeeping_none)
{
	struct twheel_cell *cells = map_cells(self->fd, 4096);
	pid_t readers[READERS];
	long before;

	for (int i = 0; i < READERS; i++)
		readers[i] = SPAWN(read_forever(self->fd, i));
	/* Once each, so that no reader has a page left to fault in. */
	for (int i = 0; i < READERS; i++) {
		ASSERT_LT(0, wakeups(readers));
		ASSERT_EQ(0, add(self->fd, 0, 0));
	}
	before = wakeups(readers);

	ASSERT_EQ(0, apply_to_many(self->fd, ADD(.time_ns = HOUR), 10, 1));
	for (int i = 0; i < 10; i++)
		cells[i].word &= ~TWHEEL_CELL_ARMED;
	ASSERT_EQ(0, advance(self->fd, 2 * HOUR));
	ASSERT_EQ(10, stats_of(self->fd).visits);
	ASSERT_EQ(before, wakeups(readers));

	ASSERT_EQ(0, add(self->fd, 1, 0));
	ASSERT_EQ(before + 1, wakeups(readers));
	for (int i = 0; i < READERS; i++)
		REQUIRE_EQ(128 + SIGKILL, stop_child(readers[i]));
}

TEST_F(device, a_reader_that_leaves_events_wakes_the_next)
{
	pid_t readers[READERS];

	/* The first to be woken takes nothing at all. */
	for (int i = 0; i < READERS; i++) {
		readers[i] = SPAWN(abs(take(self->fd, i ? self->events : (void *)8, 1, 20 * SEC)));
		await_sleep(readers[i]);
	}
	ASSERT_EQ(0, apply_to_many(self->fd, ADD(.time_ns = MS), READERS - 1, 1));
	ASSERT_EQ(0, advance(self->fd, MS));
	/* Well before their timeouts, at which they would find the events anyway. */
	alarm(10);
	for (int i = 0; i < READERS; i++)
		REQUIRE_EQ(i ? 1 : EFAULT, reap(readers[i]));
}

/* The first is woken, and exits without coming for its event. */
TEST_F(device, an_event_that_is_only_waited_for_wakes_the_next_reader_too)
{
	struct twheel_wait_args only = {
		(uintptr_t)self->events, TWHEEL_FOREVER, .count = 1, .flags = TWHEEL_WAIT_ONLY
	};
	pid_t first = SPAWN(call(self->fd, TWHEEL_IOC_WAIT, &only)), second;

	await_sleep(first);
	second = SPAWN(take(self->fd, self->events, 1, TWHEEL_FOREVER));
	await_sleep(second);
	ASSERT_EQ(0, add(self->fd, 1, 0));
	alarm(20);
	ASSERT_EQ(1, reap(first));
	ASSERT_EQ(1, reap(second));
}

TEST_F(device, a_stop_word_ends_only_its_own_wait)
{
	uint32_t *stops = shared_memory(2 * sizeof(*stops));
	pid_t readers[2];

	for (int i = 0; i < 2; i++) {
		struct twheel_wait_args args = {
			(uintptr_t)self->events, TWHEEL_FOREVER, (uintptr_t)&stops[i], 1, 0
		};

		readers[i] = SPAWN(abs(call(self->fd, TWHEEL_IOC_WAIT, &args)));
		await_sleep(readers[i]);
	}
	stops[1] = 1;
	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_WAKE, NULL));
	ASSERT_EQ(ESHUTDOWN, reap(readers[1]));
	ASSERT_EQ(0, add(self->fd, 1, 0));
	ASSERT_EQ(1, reap(readers[0]));
}

TEST(epoll_follows_the_hrtimer)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = open_device(NULL), epoll = epoll_create1(0);
	int64_t start = now_ns();

	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	ASSERT_EQ(0, add(fd, 1, 20 * MS));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, -1));
	ASSERT_LE(start + 20 * MS, now_ns());
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, 0));
	ASSERT_EQ(1, drain(fd));
	ASSERT_EQ(0, epoll_wait(epoll, &event, 1, 0));
}

/* More cancelled timers than one run's budget stand before the only event. */
TEST(the_wheel_finishes_what_one_run_cannot)
{
	struct pollfd wheel = { .fd = open_device(NULL), .events = POLLIN };
	struct twheel_cell *cells = map_cells(wheel.fd, 1 << 16);
	int64_t due = now_ns() + 3 * SEC;

	ASSERT_EQ(0,
		  apply_to_many(wheel.fd, ADD(.time_ns = due, .flags = TWHEEL_ABSOLUTE), 2000, 1));
	for (int i = 0; i < 1999; i++)
		cells[i].word &= ~TWHEEL_CELL_ARMED;
	ASSERT_EQ(1, poll(&wheel, 1, 20000));
	ASSERT_LT(4, stats_of(wheel.fd).worker_runs + stats_of(wheel.fd).timer_runs);
	ASSERT_EQ(1, drain(wheel.fd));
}

/* Find the wheel empty, start @timers, and wait for them @batch at a time. */
static int wait_traced(int timers, int64_t delay, int batch)
{
	struct twheel_event events[2];
	struct twheel *wheel;

	CHECK_EQ(0, twheel_open(&wheel, NULL));
	CHECK_EQ(0, twheel_wait(wheel, events, batch, 0));
	for (int key = 0; key < timers; key++)
		CHECK_EQ(0, twheel_add(wheel, key, delay));
	be_traced();
	while (timers > 0)
		timers -= twheel_wait(wheel, events, batch, TWHEEL_FOREVER);
	return end_traced(timers);
}

TEST(the_library_sleeps_in_two_calls_and_reads_a_backlog_in_one_a_batch)
{
	ASSERT_EQ(2, count_syscalls(SPAWN(wait_traced(1, 200 * MS, 1))));
	ASSERT_EQ(1 + 50, count_syscalls(SPAWN(wait_traced(100, 0, 2))));
}

TEST_HARNESS_MAIN
