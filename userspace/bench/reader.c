// SPDX-License-Identifier: MIT

#include <liburing.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "reader.h"

static const struct reader *the_reader;
static struct twheel *wheel;
static struct io_uring ring;
static int timerfd;
static int64_t timer_period;
/* A timerfd gives only a count, so its next deadline is kept here. */
static int64_t timerfd_deadline;

struct twheel *reader_open(const struct reader *reader, struct twheel_options options)
{
	the_reader = reader;
	if (reader->source == FROM_EMBEDDED)
		options.backend = TWHEEL_BACKEND_EMBEDDED;
	must(twheel_open(&wheel, &options));
	if (reader->source == FROM_TIMERFD) {
		timerfd = timerfd_create(CLOCK_MONOTONIC, 0);
		require(timerfd >= 0);
	}
	if (reader->waiting == BY_IO_URING)
		must(io_uring_queue_init(1, &ring, 0));
	return wheel;
}

void reader_start_timer(int64_t first, int64_t period)
{
	struct itimerspec setting = { timespec_of(period), timespec_of(first) };
	struct twheel_op op = {
		.opcode = TWHEEL_OP_ADD,
		.flags = TWHEEL_ABSOLUTE,
		.time_ns = first,
		.period_ns = period,
	};

	timer_period = period;
	if (the_reader->source == FROM_TIMERFD) {
		timerfd_deadline = first;
		require(!timerfd_settime(timerfd, TFD_TIMER_ABSTIME, &setting, NULL));
	} else {
		must(twheel_apply(wheel, &op));
	}
}

static int read_by_io_uring(int fd, void *buffer, int size)
{
	struct io_uring_cqe *completion;
	int length;

	io_uring_prep_read(io_uring_get_sqe(&ring), fd, buffer, size, 0);
	must(io_uring_submit(&ring));
	must(io_uring_wait_cqe(&ring, &completion));
	length = must(completion->res);
	io_uring_cqe_seen(&ring, completion);
	return length;
}

static void read_whole(int fd, void *buffer, int size)
{
	if (the_reader->waiting == BY_POLL)
		require(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1) == 1);
	if (the_reader->waiting == BY_IO_URING)
		require(read_by_io_uring(fd, buffer, size) == size);
	else
		require(read(fd, buffer, size) == size);
}

static void next_event(struct twheel_event *event)
{
	if (the_reader->source == FROM_TIMERFD) {
		read_whole(timerfd, &event->count, sizeof(event->count));
		event->deadline = timerfd_deadline;
		timerfd_deadline += event->count * timer_period;
	} else if (the_reader->waiting == BY_BLOCKING) {
		require(twheel_wait(wheel, event, 1, TWHEEL_FOREVER) == 1);
	} else {
		read_whole(twheel_fd(wheel), event, sizeof(*event));
	}
}

int64_t reader_follow(int64_t last)
{
	int64_t worst = 0;
	struct twheel_event event;

	do {
		int64_t late;

		next_event(&event);
		late = now_ns() - event.deadline;
		require(late >= 0);
		worst = late > worst ? late : worst;
		/* One event stands for all the periods that were missed. */
	} while (event.deadline + (int64_t)(event.count - 1) * timer_period < last);
	return worst;
}
