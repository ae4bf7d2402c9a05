/* SPDX-License-Identifier: GPL-2.0 */
/* Small things that most tests need. */
#ifndef TEST_UTIL_H
#define TEST_UTIL_H

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <twheel.h>
#include <unistd.h>

#include "kselftest_harness.h"
#include "random.h"

/* An emulated debug kernel on a busy host is slow. This is for hangs only. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240

/* The harness's assertions are two statements. These are one, for the body of a loop. */
#define REQUIRE_EQ(expected, seen)	do { ASSERT_EQ(expected, seen); } while (0)
#define REQUIRE(condition)		REQUIRE_EQ(true, !!(condition))

/* For callbacks, threads and children, where the harness's assertions cannot be used. */
#define CHECK_EQ(expected, seen)	check_eq(expected, seen, #seen, __LINE__)

static inline void check_eq(long long expected, long long seen, const char *text, int line)
{
	if (seen == expected)
		return;
	fprintf(stderr, "# line %d: %s gave %lld, not %lld\n", line, text, seen, expected);
	_exit(1);
}

#define US		TWHEEL_USEC
#define MS		TWHEEL_MSEC
#define SEC		TWHEEL_SEC
#define HOUR		(3600 * SEC)
#define LARGE		UINT64_C(0xfeed000000000000)
#define USER		1000

/* Run a block in a child, whose exit status is the block's value. */
#define SPAWN(block) ({			\
	pid_t spawned = fork();		\
					\
	if (!spawned)			\
		_exit(({ block; }));	\
	spawned;			\
})

/* A child's exit status, or 128 plus the signal that killed it. */
static inline int reap(pid_t pid)
{
	int status = -1;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline int stop_child(pid_t pid)
{
	kill(pid, SIGKILL);
	return reap(pid);
}

static inline long env_number(const char *name, long otherwise)
{
	return getenv(name) ? atol(getenv(name)) : otherwise;
}

/* An amount of work, cut down where the kernel's checkers make it slow. */
static inline long scaled(long count)
{
	return count / env_number("TWHEEL_SLOWDOWN", 1);
}

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

static inline int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline void sleep_ns(int64_t ns)
{
	struct timespec left = { ns / SEC, ns % SEC };

	while (nanosleep(&left, &left))
		;
}

static inline bool readable(int fd)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLIN };

	return poll(&pollfd, 1, 0) == 1 && pollfd.revents == POLLIN;
}

/* A system call's result, with errors as the library gives them. */
static inline long sys(long result)
{
	return result < 0 ? -errno : result;
}

static inline void *shared_memory(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static inline int become(uid_t uid)
{
	return setgroups(0, NULL) || setresgid(uid, uid, uid) || setresuid(uid, uid, uid);
}

static inline int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int result = fd < 0 ? -errno : sys(write(fd, text, strlen(text)));

	close(fd);
	return result < 0 ? result : 0;
}

/* The start of a file, until the next call. */
static inline const char *read_file(const char *path)
{
	static char text[8192];
	int fd = open(path, O_RDONLY);
	ssize_t length = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return text;
}

/* The number after @label in one of a process's files, or -1. */
static inline long long proc_number(pid_t pid, const char *file, const char *label)
{
	const char *found;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	found = strstr(read_file(path), label);
	return found ? atoll(found + strlen(label)) : -1;
}

/* Wait until a process or a thread sleeps, and has done for a while. */
static inline void await_sleep(pid_t pid)
{
	for (int asleep = 0; asleep < 3; sleep_ns(10 * MS))
		asleep = proc_number(pid, "status", "State:\tS") < 0 ? 0 : asleep + 1;
}

static inline void ignore_signal(int signal)
{
}

static inline void catch_signal(int signal, int flags)
{
	struct sigaction action = { .sa_handler = ignore_signal, .sa_flags = flags };

	sigaction(signal, &action, NULL);
}

#endif /* TEST_UTIL_H */
