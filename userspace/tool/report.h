/* SPDX-License-Identifier: MIT */
/* Messages on standard error, in words that say what to do. */
#ifndef TWHEEL_REPORT_H
#define TWHEEL_REPORT_H

#include <inttypes.h>

#include "request.h"

[[gnu::format(printf, 1, 2)]]
void warning(const char *format, ...);
[[noreturn, gnu::format(printf, 2, 3)]]
void quit(enum status status, const char *format, ...);

/* Pass on the result of a library call on the wheel @name, or exit if it is an error. */
int check(const char *name, int result);
/* calloc(), or exit. */
void *allocate(size_t count, size_t size);

#endif /* TWHEEL_REPORT_H */
