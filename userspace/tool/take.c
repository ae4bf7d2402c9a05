// SPDX-License-Identifier: MIT

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "consumer.h"
#include "report.h"
#include "take.h"
#include "text.h"

/* A batch's lines fit in PIPE_BUF, so writing them to a writable pipe does not block. */
#define PLAIN_LINE_MAX	64
#define JSON_LINE_MAX	136
#define BATCH_MAX	(PIPE_BUF / PLAIN_LINE_MAX)

static char *put_plain(char *end, const struct twheel_event *event)
{
	end = put_number(end, event->key);
	end = put_deadline(stpcpy(end, " "), event->deadline);
	end = put_number(stpcpy(end, " "), event->count);
	return stpcpy(end, "\n");
}

static char *put_json(char *end, const struct twheel_event *event)
{
	end = put_number(stpcpy(end, "{\"key\":\""), event->key);
	end = put_deadline(stpcpy(end, "\",\"deadline_ns\":\""), event->deadline);
	end = put_number(stpcpy(end, "\",\"count\":"), event->count);
	if (event->flags & TWHEEL_EVENT_LEASE)
		end = put_number(stpcpy(end, ",\"kind\":\"lease\",\"attempt\":"), event->attempt);
	else if (event->flags & TWHEEL_EVENT_PERIODIC)
		end = stpcpy(end, ",\"kind\":\"every\"");
	return stpcpy(end, "}\n");
}

/* Returns how many bytes were written. If that is too few, errno says why. */
static size_t write_output(const char *text, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t written = write(STDOUT_FILENO, text + done, size - done);

		if (written < 0)
			break;
		done += written;
	}
	return done;
}

/* Half a line at the end of a file would later be read as another key. */
static void unwrite(size_t bytes)
{
	off_t end = lseek(STDOUT_FILENO, 0, SEEK_CUR);
	struct stat file;

	if (bytes && !fstat(STDOUT_FILENO, &file) && S_ISREG(file.st_mode) &&
	    file.st_size == end && !ftruncate(STDOUT_FILENO, end - bytes))
		lseek(STDOUT_FILENO, end - bytes, SEEK_SET);
}

/* If the output fails, this puts back the events whose lines were not written whole, and exits. */
static void print_events(const struct wheel *wheel, const struct twheel_event *events, int count,
			 bool json)
{
	size_t starts[BATCH_MAX + 1] = {}, written;
	char text[PIPE_BUF + 1], *end = text;
	int error, first = 0;

	for (int i = 0; i < count; i++) {
		end = json ? put_json(end, &events[i]) : put_plain(end, &events[i]);
		starts[i + 1] = end - text;
	}
	written = write_output(text, starts[count]);
	if (written == starts[count])
		return;

	error = errno;
	while (starts[first + 1] <= written)
		first++;
	for (int i = first; i < count; i++)
		put_back(wheel, &events[i]);
	unwrite(written - starts[first]);
	quit(STATUS_ERROR, "cannot write the output: %s; what was not written has been put back",
	     strerror(error));
}

/* Signals wait, so that an event that was taken is also printed. */
static size_t take_batch(const struct wheel *wheel, size_t max, bool json)
{
	struct twheel_event events[BATCH_MAX];
	sigset_t all, old;
	int count;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	count = check(wheel->name, twheel_wait(wheel->handle, events, max, 0));
	print_events(wheel, events, count, json);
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

static bool timed_out(int timeout_fd)
{
	return poll(&(struct pollfd){ .fd = timeout_fd, .events = POLLIN }, 1, 0);
}

/* Returns also at the timeout, and when the output's reader has gone. */
static void await_event(const struct wheel *wheel, int timeout_fd)
{
	struct pollfd fds[] = {
		{ .fd = STDOUT_FILENO },
		{ .fd = timeout_fd, .events = POLLIN },
		{ .fd = twheel_fd(wheel->handle), .events = POLLIN },
	};

	poll(fds, COUNT(fds), -1);
}

/* False at the timeout, or if the reader has gone: "take | head" must not take what is unread. */
static bool await_room(int timeout_fd)
{
	struct pollfd fds[] = {
		{ .fd = STDOUT_FILENO, .events = POLLOUT },
		{ .fd = timeout_fd, .events = POLLIN },
	};

	poll(fds, COUNT(fds), -1);
	return fds[0].revents == POLLOUT;
}

static void require_output(void)
{
	int flags = fcntl(STDOUT_FILENO, F_GETFL);

	if (!(flags & (O_WRONLY | O_RDWR)))
		quit(STATUS_ERROR, "cannot write the output: it is closed; nothing was taken");
}

enum status command_take(const struct request *request)
{
	size_t batch = PIPE_BUF / (request->json ? JSON_LINE_MAX : PLAIN_LINE_MAX);
	struct wheel wheel = wheel_open(request->name, 0);
	int timeout_fd = start_timeout(request->timeout_ns);
	uint64_t taken = 0;
	bool more = true;

	require_output();
	while (taken < request->count && more) {
		size_t count;

		if (request->timeout_ns)
			await_event(&wheel, timeout_fd);
		if (!await_room(timeout_fd))
			break;
		count = take_batch(&wheel, MIN(request->count - taken, batch), request->json);
		taken += count;
		more = request->timeout_ns ? !timed_out(timeout_fd) : count == batch;
	}
	return consumer_status(request, taken);
}
