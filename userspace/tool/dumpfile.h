/* SPDX-License-Identifier: MIT */
/* The dump format, which docs/tool.md specifies. Every version of it stays readable. */
#ifndef TWHEEL_DUMPFILE_H
#define TWHEEL_DUMPFILE_H

#include <stdio.h>

#include "timer_list.h"

/* When a dump of version 1 was made. */
#define DUMP_UNDATED	INT64_MIN

/* All its times are wall times. */
struct dump {
	int64_t made;
	struct timer_list timers;
};

void dumpfile_write(FILE *file, const struct dump *dump, const char *comment);
/* Returns NULL, or what is wrong at @line_number. The caller frees the timers either way. */
const char *dumpfile_read(FILE *file, struct dump *dump, size_t *line_number);

#endif /* TWHEEL_DUMPFILE_H */
