/* SPDX-License-Identifier: MIT */
/* Error handling for the examples, kept out of the way of their subjects. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <twheel.h>

/* Pass on the result of a call that returns a negative errno, or exit. */
#define TRY(call)	try_result(call, #call)

static inline int try_result(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, strerror(-result));
	return result;
}

/* Exit with advice if a wheel or a dispatcher could not be opened. */
static inline void must_open(int result)
{
	if (result < 0)
		errx(1, "cannot open a wheel: %s", twheel_open_error(result));
}

/* The examples that can do without the module take --embedded as their first argument. */
static inline uint32_t chosen_backend(char **argv)
{
	return argv[1] && !strcmp(argv[1], "--embedded") ? TWHEEL_BACKEND_EMBEDDED :
							   TWHEEL_BACKEND_KERNEL;
}

#endif /* EXAMPLE_H */
