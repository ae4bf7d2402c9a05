/* SPDX-License-Identifier: MIT */
/* The command line's options. */
#ifndef TWHEEL_OPTIONS_H
#define TWHEEL_OPTIONS_H

#include "request.h"

/* What is on the command line besides the values of its options. */
struct arguments {
	/* The command and its operands. */
	char **words;
	int count;
	/* How many of them came before "--". */
	int before_dashes;
	/* A bit for each option that was given. */
	uint32_t given;
	bool help;
	bool version;
};

/* Exits at an unknown option or a bad value. */
struct arguments parse_options(struct request *request, int argc, char **argv);
/* The name of an option that was given and that @usage does not show, or NULL. */
const char *find_stray_option(const struct arguments *arguments, const char *usage);

#endif /* TWHEEL_OPTIONS_H */
