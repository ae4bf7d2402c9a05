// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "report.h"

[[gnu::format(printf, 1, 0)]]
static void print_message(const char *format, va_list args)
{
	char message[1024];

	vsnprintf(message, sizeof(message), format, args);
	/* It may quote the user, and must not drive the terminal. */
	for (char *c = message; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	fprintf(stderr, "twheel: %s\n", message);
}

void warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
}

void quit(enum status status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
	exit(status);
}

static const char *explain(int error)
{
	switch (-error) {
	case EPERM:
		return "creating and removing wheels needs CAP_SYS_ADMIN: try sudo";
	case EEXIST:
		return "that wheel exists already: use it, remove it first, or give --if-absent";
	case ENOENT:
		return "no such wheel: see \"twheel list\", or create it";
	case ENOSPC:
		return "the wheel is full: cancel timers, or create it with a larger --max-timers";
	case EOPNOTSUPP:
		return "the loaded module is too old for that: reload it, at version 1.1 or later";
	case ERANGE:
		return "that would take the clock past its end, 146 years";
	default:
		return twheel_open_error(error);
	}
}

int check(const char *name, int result)
{
	if (result < 0)
		quit(STATUS_ERROR, "%s: %s", name, explain(result));
	return result;
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory && count)
		quit(STATUS_ERROR, "out of memory");
	return memory;
}
