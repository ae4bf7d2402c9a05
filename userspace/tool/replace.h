/* SPDX-License-Identifier: MIT */
/* Replacing a file so that, whatever happens, it is either the old one or the new one. */
#ifndef TWHEEL_REPLACE_H
#define TWHEEL_REPLACE_H

#include <limits.h>
#include <signal.h>
#include <stdio.h>

struct replacement {
	/* Write the new contents here. */
	FILE *file;
	char path[PATH_MAX];
	char temporary[PATH_MAX + sizeof(".XXXXXX")];
	sigset_t old_signals;
};

/* Both exit if they fail. Signals wait in between, so that none leaves a temporary file. */
void replace_begin(struct replacement *replacement, const char *path);
void replace_finish(struct replacement *replacement);

#endif /* TWHEEL_REPLACE_H */
