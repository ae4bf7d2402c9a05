// SPDX-License-Identifier: MIT
/*
 * A prefork server whose supervisor kills the worker that misses a deadline.
 *
 * The workers share the supervisor's wheel, each under its own number. After its
 * first request, a worker sets and clears each deadline with no system call. The
 * requests here are numbers from a pipe, and one of them makes its worker hang.
 */

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "example.h"

#define WORKERS		3
#define REQUESTS	1000
#define POISON		500
#define DEADLINE	(3 * TWHEEL_SEC)

static struct twheel *wheel;
static int requests[2], replies[2];

static void work(int worker)
{
	int request;

	while (read(requests[0], &request, sizeof(request)) > 0) {
		TRY(twheel_add(wheel, worker, DEADLINE));
		while (request == POISON)
			pause();
		/* Not pending means that the supervisor has the event, and is about to strike. */
		while (!TRY(twheel_cancel(wheel, worker)))
			pause();
		if (write(replies[1], &request, sizeof(request)) < 0)
			err(1, "reply");
	}
	exit(0);
}

static pid_t spawn(int worker)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		close(requests[1]);
		work(worker);
	}
	return pid;
}

int main(void)
{
	struct twheel_event missed;
	pid_t workers[WORKERS];
	int reply, served = 0;

	must_open(twheel_open(&wheel, NULL));
	if (pipe(requests) || pipe(replies))
		err(1, "pipe");
	for (int worker = 0; worker < WORKERS; worker++)
		workers[worker] = spawn(worker);
	for (int request = 0; request < REQUESTS; request++)
		if (write(requests[1], &request, sizeof(request)) < 0)
			err(1, "request");

	/* A real supervisor does this in a loop. It sleeps while requests are on time. */
	TRY(twheel_wait(wheel, &missed, 1, TWHEEL_FOREVER));
	kill(workers[missed.key], SIGKILL);
	waitpid(workers[missed.key], NULL, 0);
	workers[missed.key] = spawn(missed.key);

	close(requests[1]);
	close(replies[1]);
	while (read(replies[0], &reply, sizeof(reply)) > 0)
		served++;
	while (wait(NULL) > 0)
		;
	printf("killed 1 worker that missed its deadline; served %d of %d\n", served, REQUESTS);
	return 0;
}
