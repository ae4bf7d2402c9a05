// SPDX-License-Identifier: MIT
/* The kernel's own timers: timerfd with epoll, POSIX timers with signalfd, and io_uring. */

#include <errno.h>
#include <liburing.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "bench.h"

#define BATCH	256

static int events_fd;

static struct itimerspec setting_of(const struct step *step, int64_t now)
{
	int64_t deadline = step->delay < 0 ? 0 : now + step->delay;

	return (struct itimerspec){ .it_value = timespec_of(deadline) };
}

static int *timerfds;

/* Edge-triggered, so that an expiry need not be read. */
static bool timerfd_open(unsigned int variant, size_t count, int64_t only_delay)
{
	if (!allow(RLIMIT_NOFILE, count))
		return false;
	events_fd = epoll_create1(0);
	timerfds = allocate(count, sizeof(*timerfds));
	for (size_t i = 0; i < count; i++) {
		struct epoll_event event = { EPOLLIN | EPOLLET, { .u64 = i } };

		timerfds[i] = timerfd_create(CLOCK_MONOTONIC, 0);
		if (epoll_ctl(events_fd, EPOLL_CTL_ADD, timerfds[i], &event))
			return false;
	}
	return true;
}

static void timerfd_play(const struct step *step, const struct step *end, int64_t now)
{
	for (; step < end; step++) {
		struct itimerspec setting = setting_of(step, now);

		require(!timerfd_settime(timerfds[step->timer], TFD_TIMER_ABSTIME, &setting, NULL));
	}
}

static void epoll_collect(bool block)
{
	struct epoll_event events[BATCH];
	int count;

	do {
		count = epoll_wait(events_fd, events, BATCH, block ? -1 : 0);
		for (int i = 0; i < count; i++)
			expired(events[i].data.u64);
		block = false;
	} while (count == BATCH);
}

static int64_t timerfd_left(size_t timer)
{
	struct itimerspec setting;

	require(!timerfd_gettime(timerfds[timer], &setting));
	return ns_of(setting.it_value) ?: NOT_PENDING;
}

static timer_t *posix_timers;

static bool posix_open(unsigned int variant, size_t count, int64_t only_delay)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	sigset_t signals;

	if (!allow(RLIMIT_SIGPENDING, count))
		return false;
	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	events_fd = signalfd(-1, &signals, SFD_NONBLOCK);
	posix_timers = allocate(count, sizeof(*posix_timers));
	for (size_t i = 0; i < count; i++) {
		event.sigev_value.sival_int = i;
		if (timer_create(CLOCK_MONOTONIC, &event, &posix_timers[i]))
			return false;
	}
	return true;
}

static void posix_play(const struct step *step, const struct step *end, int64_t now)
{
	for (; step < end; step++) {
		struct itimerspec setting = setting_of(step, now);

		require(!timer_settime(posix_timers[step->timer], TIMER_ABSTIME, &setting, NULL));
	}
}

static void posix_collect(bool block)
{
	struct signalfd_siginfo signals[BATCH];
	ssize_t length;

	if (block)
		poll(&(struct pollfd){ .fd = events_fd, .events = POLLIN }, 1, -1);
	do {
		length = read(events_fd, signals, sizeof(signals));
		for (int i = 0; i < length / (ssize_t)sizeof(*signals); i++)
			expired(signals[i].ssi_int);
	} while (length == sizeof(signals));
}

static int64_t posix_left(size_t timer)
{
	struct itimerspec setting;

	require(!timer_gettime(posix_timers[timer], &setting));
	return ns_of(setting.it_value) ?: NOT_PENDING;
}

static struct io_uring ring;
static bool *in_ring;

static bool uring_open(unsigned int variant, size_t count, int64_t only_delay)
{
	struct io_uring_params params = {
		.flags = IORING_SETUP_CQSIZE | IORING_SETUP_SINGLE_ISSUER |
			 IORING_SETUP_COOP_TASKRUN,
		.cq_entries = 16384,
	};

	in_ring = allocate(count, sizeof(*in_ring));
	errno = -io_uring_queue_init_params(BATCH, &ring, &params);
	return !errno;
}

/* Updates and removals that succeed have no completion, so any other result is a fault. */
static unsigned int uring_reap(void)
{
	struct io_uring_cqe *cqe;
	unsigned int head, count = 0;

	io_uring_for_each_cqe(&ring, head, cqe) {
		require(cqe->res == -ETIME || cqe->res == -ECANCELED);
		if (cqe->res == -ETIME) {
			in_ring[cqe->user_data] = false;
			expired(cqe->user_data);
		}
		count++;
	}
	io_uring_cq_advance(&ring, count);
	return count;
}

static void uring_prepare(const struct step *step, int64_t now, struct __kernel_timespec *time)
{
	struct timespec deadline = timespec_of(now + step->delay);
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	*time = (struct __kernel_timespec){ deadline.tv_sec, deadline.tv_nsec };
	if (step->delay < 0)
		io_uring_prep_timeout_remove(sqe, step->timer, 0);
	else if (in_ring[step->timer])
		io_uring_prep_timeout_update(sqe, time, step->timer, IORING_TIMEOUT_ABS);
	else
		io_uring_prep_timeout(sqe, time, 0, IORING_TIMEOUT_ABS);
	sqe->flags = in_ring[step->timer] ? IOSQE_CQE_SKIP_SUCCESS : 0;
	sqe->user_data = step->timer;
	in_ring[step->timer] = step->delay >= 0;
}

static void uring_play(const struct step *step, const struct step *end, int64_t now)
{
	struct __kernel_timespec times[BATCH];

	while (step < end) {
		int count = 0;

		for (; count < BATCH && step < end; count++)
			uring_prepare(step++, now, &times[count]);
		require(io_uring_submit(&ring) == count);
		uring_reap();
	}
}

static void uring_collect(bool block)
{
	if (block)
		io_uring_submit_and_wait(&ring, 1);
	else
		io_uring_get_events(&ring);
	while (uring_reap() && io_uring_cq_has_overflow(&ring))
		io_uring_get_events(&ring);
}

const struct facility kernel_peers[] = {
	{ "timerfd", KERNEL_PEER | MAIN_WAY, 0, timerfd_open, timerfd_play, epoll_collect,
	  timerfd_left },
	{ "posix", KERNEL_PEER, 0, posix_open, posix_play, posix_collect, posix_left },
	{ "io_uring", KERNEL_PEER | WALKS_LIST, 0, uring_open, uring_play, uring_collect, NULL },
	{}
};

static bool idle_open(unsigned int variant, size_t count, int64_t only_delay)
{
	events_fd = epoll_create1(0);
	return true;
}

static void idle_play(const struct step *step, const struct step *end, int64_t now)
{
}

const struct facility no_facility = { "none", 0, 0, idle_open, idle_play, epoll_collect, NULL };
