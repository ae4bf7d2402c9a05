// SPDX-License-Identifier: MIT
/* Errors, in words that say what to do. */

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "tool.h"

noreturn void quit(enum status status, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	/* It may quote the user, and must not drive the terminal. */
	for (char *c = message; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	fprintf(stderr, "twheel: %s\n", message);
	exit(status);
}

static const char *explain(int error)
{
	switch (-error) {
	case EPERM:
		return "creating and removing wheels needs CAP_SYS_ADMIN: try sudo";
	case EEXIST:
		return "that wheel exists already: use it, or remove it first";
	case ENOENT:
		return "no such wheel: see \"twheel list\", or create it";
	case ENOSPC:
		return "the wheel is full: cancel timers, or create it with a larger --max-timers";
	case EOPNOTSUPP:
		return "only a wheel created with --clock manual can be advanced";
	case ERANGE:
		return "that would take the clock past its end, 146 years";
	default:
		return twheel_open_error(error);
	}
}

/* Pass on a library call's result, unless it is an error. */
int check(const struct request *request, int result)
{
	if (result >= 0)
		return result;
	if (result == -ENOENT && access("/dev/twheel", F_OK))
		quit(STATUS_ERROR,
		     "/dev/twheel does not exist: load the module with \"sudo modprobe twheel\"");
	quit(STATUS_ERROR, "%s: %s", request->options.name, explain(result));
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		quit(STATUS_ERROR, "cannot write the output: %m");
}
