/* SPDX-License-Identifier: MIT */
/* What a command is given, and what it gives back. */
#ifndef TWHEEL_REQUEST_H
#define TWHEEL_REQUEST_H

#include <sys/types.h>
#include <twheel.h>

enum status {
	STATUS_YES,
	STATUS_NO,	/* not pending, a condition failed, or a timeout */
	STATUS_ERROR,
};

#define NO_LIMIT	UINT64_MAX

/* An id of -1 is one that was not given, as for chown(). */
struct owner {
	uid_t uid;
	gid_t gid;
};

/* A command line, parsed. */
struct request {
	const char *name;
	/* The key, the duration or time, the period and the conditions. */
	struct twheel_op op;

	/* For a new wheel. It has no name. */
	struct twheel_options settings;
	bool clock_given;
	unsigned int mode;
	struct owner owner;

	/* A dump to write or to read. */
	const char *file;

	/* For consumers. */
	uint64_t count;
	int64_t timeout_ns;
	uint32_t max_attempts;
	char **job_argv;
	int job_argc;

	bool json;
	bool table;
};

#endif /* TWHEEL_REQUEST_H */
