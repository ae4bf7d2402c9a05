/* SPDX-License-Identifier: MIT */
/* The dump format, which docs/tool.md specifies. Every later version reads version 1. */
#ifndef TWHEEL_DUMPFILE_H
#define TWHEEL_DUMPFILE_H

#include <stdio.h>
#include <twheel.h>

/* Timers, with their deadlines in wall time when they are on their way to or from a file. */
struct timer_list {
	struct twheel_entry *entries;
	size_t count;
	size_t room;
};

struct twheel_entry *timer_list_reserve(struct timer_list *list, size_t more);
void dumpfile_write(FILE *file, const char *comment, const struct timer_list *list);
const char *dumpfile_read(FILE *file, struct timer_list *list, size_t *line_number);

#endif /* TWHEEL_DUMPFILE_H */
