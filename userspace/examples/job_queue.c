// SPDX-License-Identifier: MIT
/*
 * A queue of delayed jobs that loses none when its consumers are killed.
 *
 * Each job is a lease timer. Reading its event starts the lease, and only an
 * acknowledgment ends the timer, so a job whose consumer dies comes round again.
 * Jobs therefore run at least once, and should be safe to repeat. A job that
 * takes longer than its lease renews it as it goes.
 */

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "example.h"

#define JOBS		100
#define SLOW_JOB	7
#define CONSUMERS	4
#define MAX_ATTEMPTS	20
#define LEASE		(200 * TWHEEL_MSEC)

/* Stands in for a database. */
static struct job {
	atomic_bool has_crashed;
	atomic_bool done;
} *jobs;

static void run_job(struct twheel *wheel, const struct twheel_event *event)
{
	struct job *job = &jobs[event->key];

	/* Every tenth job kills its first consumer. */
	if (event->key % 10 == 0 && !atomic_exchange(&job->has_crashed, true))
		raise(SIGKILL);
	/* One is slow. */
	for (int step = 0; event->key == SLOW_JOB && step < 8; step++) {
		usleep(LEASE / 4 / TWHEEL_USEC);
		/* Any other failure means that the job has ended, or has been added again. */
		if (twheel_renew(wheel, event, LEASE) == -EOPNOTSUPP)
			errx(1, "%s", twheel_open_error(-EOPNOTSUPP));
	}
	job->done = true;
}

static void consume(struct twheel *wheel)
{
	struct twheel_event event;
	int64_t next;

	while (TRY(twheel_next_deadline(wheel, &next))) {
		if (!TRY(twheel_wait(wheel, &event, 1, LEASE)))
			continue;
		if (event.attempt <= MAX_ATTEMPTS)
			run_job(wheel, &event);
		else
			warnx("giving up on job %" PRIu64, event.key);
		/* This fails only if the job has ended already, or has been added again. */
		twheel_acknowledge(wheel, &event);
	}
	exit(0);
}

static void spawn(struct twheel *wheel)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid)
		consume(wheel);
}

int main(void)
{
	int status, killed = 0, done = 0;
	struct twheel *wheel;

	must_open(twheel_open(&wheel, NULL));
	jobs = mmap(NULL, JOBS * sizeof(*jobs), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		    -1, 0);
	if (jobs == MAP_FAILED)
		err(1, "mmap");
	for (int id = 0; id < JOBS; id++)
		TRY(twheel_add_lease(wheel, id, id * TWHEEL_MSEC, LEASE));

	for (int i = 0; i < CONSUMERS; i++)
		spawn(wheel);
	while (wait(&status) > 0) {
		if (WIFSIGNALED(status)) {
			killed++;
			spawn(wheel);
		}
	}

	for (int id = 0; id < JOBS; id++)
		done += jobs[id].done;
	printf("%d of %d jobs done; %d consumers killed mid-job\n", done, JOBS, killed);
	return done != JOBS;
}
