// SPDX-License-Identifier: MIT
/* Taking a measurement: apart from the others, and often enough to see through the noise. */

#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

/* All that disturbs a native run makes it slower, so the best counts. Counted runs repeat. */
static int tries(void)
{
	return counted || once ? 1 : 3;
}

/* Measure in a child, which leaves nothing behind. False if it could not open its facility. */
bool isolated(measurement *measure, const void *arg, double *value)
{
	static double *result;
	pid_t child;
	int status;

	result = result ?: mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = fork();
	if (!child) {
		*result = measure(arg);
		_exit(0);
	}
	require(waitpid(child, &status, 0) == child && WIFEXITED(status));
	/* The kernel frees some things later, which must not count against the next. */
	if (counted)
		sleep(2);
	if (WEXITSTATUS(status) == EXIT_UNAVAILABLE)
		return false;
	require(!status);
	*value = *result;
	return true;
}

/* The least of a few tries, each in a new child. */
bool best_isolated(measurement *measure, const void *arg, double *value)
{
	double latest;

	*value = INFINITY;
	for (int try = 0; try < tries(); try++) {
		if (!isolated(measure, arg, &latest))
			return false;
		*value = fmin(*value, latest);
	}
	return true;
}

void report_best(const char *work, size_t size, const char *name, const char *unit,
		 measurement *measure, const void *arg)
{
	double best;

	if (best_isolated(measure, arg, &best))
		report(work, size, name, best, unit);
}

/* The least of a few tries in this process, after a rehearsal that touches all the memory. */
double best_when_warm(measurement *measure, const void *arg)
{
	double best = INFINITY;

	measure(arg);
	for (int try = 0; try < tries(); try++)
		best = fmin(best, measure(arg));
	return best;
}
