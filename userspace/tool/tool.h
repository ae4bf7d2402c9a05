/* SPDX-License-Identifier: MIT */
#ifndef TWHEEL_TOOL_H
#define TWHEEL_TOOL_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdnoreturn.h>
#include <twheel.h>

#include "dumpfile.h"
#include "text.h"

enum status {
	STATUS_YES,
	STATUS_NO,	/* not pending, a condition failed, or a timeout */
	STATUS_ERROR,
};

/* A command line, parsed. The name is in @options, the key and the duration in @op. */
struct request {
	struct twheel_options options;
	struct twheel_op op;
	unsigned int mode;
	uint64_t count;
	int64_t timeout_ns;
	bool json;
};

/* report.c */
__attribute__((format(printf, 2, 3)))
noreturn void quit(enum status status, const char *format, ...);
int check(const struct request *request, int result);
void flush_output(void);

/* wheels.c */
struct twheel *open_wheel(const struct request *request, uint32_t flags);
struct timer_list list_timers(const struct request *request, struct twheel *wheel);
enum status command_create(const struct request *request);
enum status command_remove(const struct request *request);
enum status command_advance(const struct request *request);

/* status.c */
enum status command_list(const struct request *request);
enum status command_stat(const struct request *request);

/* timers.c */
enum status command_add(const struct request *request);
enum status command_cancel(const struct request *request);
enum status command_get(const struct request *request);
enum status command_ls(const struct request *request);
enum status command_take(const struct request *request);

/* dump.c */
enum status command_dump(const struct request *request);
enum status command_restore(const struct request *request);

#endif /* TWHEEL_TOOL_H */
