// SPDX-License-Identifier: MIT

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "consumer.h"
#include "date.h"
#include "report.h"
#include "run.h"
#include "text.h"

/* So a renewal can be late by two thirds of the lease. */
#define RENEWALS_PER_LEASE	3

struct runner {
	struct wheel wheel;
	uint32_t max_attempts;
	/* The job's command line. Its last argument is @key. */
	char **argv;
	struct text key;
	posix_spawnattr_t spawn;
	/* SIGCHLD alone. It stays blocked, to be waited for. */
	sigset_t child_signal;
};

static struct twheel *handle_to_stop;

static void stop_taking_jobs(int signal)
{
	twheel_shutdown(handle_to_stop);
}

static void set_up_signals(struct runner *runner)
{
	struct sigaction stop = { .sa_handler = stop_taking_jobs, .sa_flags = SA_RESTART };
	sigset_t inherited;

	handle_to_stop = runner->wheel.handle;
	sigaction(SIGTERM, &stop, NULL);
	/* If it were ignored, a job's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&runner->child_signal);
	sigaddset(&runner->child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &runner->child_signal, &inherited);

	posix_spawnattr_init(&runner->spawn);
	posix_spawnattr_setsigmask(&runner->spawn, &inherited);
	posix_spawnattr_setflags(&runner->spawn, POSIX_SPAWN_SETSIGMASK);
}

static int export_number(const char *name, uint64_t number)
{
	return setenv(name, format_number(number).s, 1);
}

/* A command that cannot be started is not the job's fault, so this puts the job back and exits. */
static pid_t start_job(struct runner *runner, const struct twheel_event *event)
{
	unsigned int attempt = event->flags & TWHEEL_EVENT_LEASE ? event->attempt : 1;
	pid_t pid;
	int error;

	if (export_number("TWHEEL_ATTEMPT", attempt) || export_number("TWHEEL_COUNT", event->count))
		error = errno;
	else
		error = posix_spawnp(&pid, runner->argv[0], NULL, &runner->spawn, runner->argv,
				     environ);
	if (!error)
		return pid;
	put_back(&runner->wheel, event);
	quit(STATUS_ERROR, "cannot run '%s': %s; key %s has been put back", runner->argv[0],
	     strerror(error), runner->key.s);
}

/* The length of a job's lease, or 0 if it has none. */
static int64_t lease_of(const struct runner *runner, const struct twheel_event *event)
{
	struct twheel_entry entry;

	if (!(event->flags & TWHEEL_EVENT_LEASE) ||
	    twheel_query(runner->wheel.handle, event->key, &entry) != 1)
		return 0;
	return entry.period_ns;
}

/* Returns the job's wait status. */
static int await_job(struct runner *runner, const struct twheel_event *event, pid_t pid)
{
	int64_t lease = lease_of(runner, event);
	int64_t interval = MAX(lease / RENEWALS_PER_LEASE, TWHEEL_MSEC);
	struct timespec timeout = { interval / TWHEEL_SEC, interval % TWHEEL_SEC };
	int status;
	pid_t ended;

	while (!(ended = waitpid(pid, &status, lease ? WNOHANG : 0))) {
		int result;

		sigtimedwait(&runner->child_signal, NULL, &timeout);
		result = twheel_renew(runner->wheel.handle, event, lease);
		/* The job was cancelled, moved or added again. It may still finish. */
		if (result == -ENOENT || result == -ESTALE)
			lease = 0;
	}
	if (ended < 0)
		quit(STATUS_ERROR, "cannot wait for '%s': %m", runner->argv[0]);
	return status;
}

/* Did a call by an event's token find its arming? If not, someone else has settled the job. */
static bool found_arming(const struct runner *runner, int result)
{
	return result != -ENOENT && result != -ESTALE && check(runner->wheel.name, result) >= 0;
}

static void park(const struct runner *runner, const struct twheel_event *event)
{
	const char *name = runner->wheel.name;

	if (found_arming(runner, move_arming(&runner->wheel, event, TWHEEL_NEVER)))
		warning("%s: key %s has had its last attempt, and is parked; to try again: twheel move %s %s 0",
			name, runner->key.s, name, runner->key.s);
}

static void report_failure(const struct runner *runner, const struct twheel_event *event,
			   int status)
{
	char cause[32], sequel[64] = "; it was added without --lease, so it will not come back";

	if (WIFSIGNALED(status))
		sprintf(cause, "signal %d", WTERMSIG(status));
	else
		sprintf(cause, "status %d", WEXITSTATUS(status));
	if (event->flags & TWHEEL_EVENT_LEASE)
		sprintf(sequel, " on attempt %u", event->attempt);
	else if (event->flags & TWHEEL_EVENT_PERIODIC)
		strcpy(sequel, "; it is periodic, and goes on");
	warning("%s: key %" PRIu64 " failed with %s%s", runner->wheel.name, event->key, cause,
		sequel);
}

static void run_job(struct runner *runner, const struct twheel_event *event)
{
	bool lease = event->flags & TWHEEL_EVENT_LEASE;
	bool limited = lease && runner->max_attempts;
	int status;

	runner->key = format_number(event->key);
	/* The consumer of the last attempt died, perhaps because of the job. */
	if (limited && event->attempt > runner->max_attempts) {
		park(runner, event);
		return;
	}
	status = await_job(runner, event, start_job(runner, event));
	if (!status) {
		if (lease)
			found_arming(runner, twheel_acknowledge(runner->wheel.handle, event));
		return;
	}
	report_failure(runner, event, status);
	if (limited && event->attempt == runner->max_attempts)
		park(runner, event);
}

/* Returns as twheel_wait(). A timeout of zero never runs out, and takes only what is due. */
static int next_job(const struct runner *runner, struct twheel_event *event, int64_t timeout,
		    int64_t started)
{
	int result;

	do {
		int64_t left = timeout;

		if (timeout && timeout != TWHEEL_FOREVER) {
			left -= read_clock(CLOCK_MONOTONIC) - started;
			if (left <= 0)
				return 0;
		}
		result = twheel_wait(runner->wheel.handle, event, 1, left);
	} while (result == -EINTR);
	return result;
}

enum status command_run(const struct request *request)
{
	struct runner runner = {
		.wheel = wheel_open(request->name, 0),
		.max_attempts = request->max_attempts,
		.argv = allocate(request->job_argc + 2, sizeof(char *)),
	};
	int64_t started = read_clock(CLOCK_MONOTONIC);
	uint64_t taken;

	/* An older module's events do not say which have leases. */
	if (!(runner.wheel.info.flags & TWHEEL_INFO_V1_1))
		check(request->name, -EOPNOTSUPP);
	memcpy(runner.argv, request->job_argv, request->job_argc * sizeof(char *));
	runner.argv[request->job_argc] = runner.key.s;
	set_up_signals(&runner);

	for (taken = 0; taken < request->count; taken++) {
		struct twheel_event event;
		int result = next_job(&runner, &event, request->timeout_ns, started);

		if (result == -ESHUTDOWN)
			return STATUS_YES;
		if (!check(request->name, result))
			break;
		run_job(&runner, &event);
	}
	return consumer_status(request, taken);
}
