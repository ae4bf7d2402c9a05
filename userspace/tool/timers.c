// SPDX-License-Identifier: MIT
/* Single timers, and their events. */

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tool.h"

/* This many lines fit in PIPE_BUF, so writing them to a writable pipe does not block. */
#define TAKE_BATCH	40

static noreturn void quit_because_key(const struct request *request, const char *reason)
{
	quit(STATUS_NO, "%s: key %" PRIu64 " %s", request->options.name, request->op.key, reason);
}

static enum status apply(const struct request *request, uint16_t opcode, uint16_t flags)
{
	struct twheel_op op = request->op;
	int result;

	op.opcode = opcode;
	op.flags |= flags;
	result = twheel_apply(open_wheel(request, 0), &op);
	switch (-result) {
	case ENOENT:
		quit_because_key(request, "is not pending");
	case EEXIST:
		quit_because_key(request, "is pending already");
	case EALREADY:
		quit_because_key(request, "is due no later already");
	case ESTALE:
		quit_because_key(request, "has another deadline");
	case EINVAL:
		quit(STATUS_ERROR, "--if-absent goes with no other condition");
	}
	check(request, result);
	return STATUS_YES;
}

enum status command_add(const struct request *request)
{
	return apply(request, TWHEEL_OP_ADD, 0);
}

enum status command_cancel(const struct request *request)
{
	return apply(request, TWHEEL_OP_CANCEL, TWHEEL_IF_PENDING);
}

static void print_entry(const struct twheel_entry *entry, int64_t now, bool json)
{
	const char *kind = entry->flags & TWHEEL_ENTRY_LEASE ? "lease" : "every";
	int64_t left;

	if (entry->deadline == TWHEEL_NEVER || __builtin_sub_overflow(entry->deadline, now, &left))
		left = entry->deadline;
	if (json) {
		printf("{\"key\":\"%" PRIu64 "\",\"deadline_ns\":\"%" PRId64 "\"", entry->key,
		       entry->deadline);
		printf(",\"left_ns\":\"%" PRId64 "\",\"expired\":%s", left,
		       entry->flags & TWHEEL_ENTRY_EXPIRED ? "true" : "false");
		if (entry->period_ns)
			printf(",\"%s_ns\":\"%" PRId64 "\"", kind, entry->period_ns);
		puts("}");
		return;
	}

	printf("%" PRIu64 " %" PRId64 " %s%s", entry->key, entry->deadline,
	       left > 0 && left != TWHEEL_NEVER ? "in " : "",
	       left > 0 ? format_duration(left).s : "due");
	if (entry->period_ns)
		printf(" %s %s", kind, format_duration(entry->period_ns).s);
	putchar('\n');
}

enum status command_get(const struct request *request)
{
	struct twheel *wheel = open_wheel(request, TWHEEL_READ_ONLY);
	struct twheel_entry entry;

	if (!check(request, twheel_query(wheel, request->op.key, &entry)))
		quit_because_key(request, "is not pending");
	print_entry(&entry, twheel_now(wheel), request->json);
	return STATUS_YES;
}

enum status command_ls(const struct request *request)
{
	struct twheel *wheel = open_wheel(request, TWHEEL_READ_ONLY);
	struct timer_list list = list_timers(request, wheel);
	int64_t now = twheel_now(wheel);

	for (size_t i = 0; i < list.count; i++)
		print_entry(&list.entries[i], now, request->json);
	return STATUS_YES;
}

static void print_event(const struct twheel_event *event, bool json)
{
	if (json)
		printf("{\"key\":\"%" PRIu64 "\",\"deadline_ns\":\"%" PRId64 "\"", event->key,
		       event->deadline);
	else
		printf("%" PRIu64 " %" PRId64, event->key, event->deadline);
	printf(json ? ",\"count\":%" PRIu64 "}\n" : " %" PRIu64 "\n", event->count);
}

/* Signals wait, so that an event that was taken is also printed. */
static int take_batch(const struct request *request, struct twheel *wheel, size_t max)
{
	struct twheel_event events[TAKE_BATCH];
	sigset_t all, old;
	int count;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	count = check(request, twheel_wait(wheel, events, max, 0));
	for (int i = 0; i < count; i++)
		print_event(&events[i], request->json);
	flush_output();
	sigprocmask(SIG_SETMASK, &old, NULL);
	return count;
}

/* A descriptor that becomes readable after @ns. */
static int start_timeout(int64_t ns)
{
	struct itimerspec after = { .it_value = { ns / TWHEEL_SEC, ns % TWHEEL_SEC } };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);

	if (fd < 0 || timerfd_settime(fd, 0, &after, NULL))
		quit(STATUS_ERROR, "cannot set the timeout: %m");
	return fd;
}

/* Wait until there are events and room to print them. False if no more will be printed. */
static bool await_events(const struct twheel *wheel, int timeout_fd, bool block)
{
	struct pollfd fds[] = {
		{ .fd = STDOUT_FILENO },
		{ .fd = timeout_fd, .events = POLLIN },
		{ .fd = twheel_fd(wheel), .events = POLLIN },
	};

	poll(fds, 3, block ? -1 : 0);
	fds[0].events = POLLOUT;
	poll(fds, 2, -1);
	/* Watching the output keeps "take | head" from taking what nobody will read. */
	return fds[0].revents == POLLOUT;
}

static bool timed_out(int timeout_fd)
{
	return poll(&(struct pollfd){ .fd = timeout_fd, .events = POLLIN }, 1, 0);
}

enum status command_take(const struct request *request)
{
	struct twheel *wheel = open_wheel(request, 0);
	int timeout_fd = start_timeout(request->timeout_ns);
	bool limited = request->count != UINT64_MAX, more = true;
	uint64_t taken = 0;

	while (taken < request->count && more) {
		int count;

		if (!await_events(wheel, timeout_fd, request->timeout_ns))
			break;
		count = take_batch(request, wheel, MIN(request->count - taken, TAKE_BATCH));
		taken += count;
		more = request->timeout_ns ? !timed_out(timeout_fd) : count == TAKE_BATCH;
	}
	return (limited ? taken == request->count : taken) ? STATUS_YES : STATUS_NO;
}
