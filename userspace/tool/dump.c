// SPDX-License-Identifier: MIT
/* Carrying a wheel's timers to a file and back. */

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "tool.h"

#define RESTORE_BATCH	1024

/* The wall clock's reading less the wheel's. */
static int64_t wall_offset(const struct twheel *wheel)
{
	int64_t now = twheel_now(wheel);
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	return wall.tv_sec * TWHEEL_SEC + wall.tv_nsec - now;
}

static void shift_deadlines(struct timer_list *list, int64_t by)
{
	for (size_t i = 0; i < list->count; i++) {
		int64_t *deadline = &list->entries[i].deadline;

		if (*deadline != TWHEEL_NEVER && __builtin_add_overflow(*deadline, by, deadline))
			*deadline = by < 0 ? INT64_MIN : TWHEEL_NEVER;
	}
}

enum status command_dump(const struct request *request)
{
	struct twheel *wheel = open_wheel(request, TWHEEL_READ_ONLY);
	struct timer_list list = list_timers(request, wheel);
	struct twheel_info info;
	char comment[256];
	int length;

	check(request, twheel_get_info(wheel, &info));
	length = sprintf(comment,
			 "twheel create %s --tick %s --clock %s --slots %s --direct-keys %u",
			 request->options.name, format_duration(info.settings.tick_ns).s,
			 format_clock(info.settings.clock), format_slots(info.settings.slots).s,
			 info.settings.direct_keys);
	if (info.settings.max_timers)
		length += sprintf(comment + length, " --max-timers %u", info.settings.max_timers);
	if (info.settings.flags & TWHEEL_NO_CELLS)
		strcpy(comment + length, " --no-cells");

	shift_deadlines(&list, wall_offset(wheel));
	dumpfile_write(stdout, comment, &list);
	return STATUS_YES;
}

/*
 * A restore first reserves each absent key with a timer that is never due. That is
 * the step that can run out of room or memory, and it can be undone, since no reader
 * sees it. Only then does it set the real deadlines.
 */
enum pass { RESERVE, UNDO, COMMIT };

static struct twheel_op restore_op(const struct twheel_entry *entry, enum pass pass)
{
	struct twheel_op op = { .key = entry->key };

	if (pass == UNDO) {
		op.opcode = TWHEEL_OP_CANCEL;
		op.flags = TWHEEL_IF_DEADLINE;
		op.if_deadline = TWHEEL_NEVER;
		return op;
	}
	op.opcode = TWHEEL_OP_ADD;
	op.time_ns = pass == RESERVE ? TWHEEL_NEVER : entry->deadline;
	op.period_ns = entry->period_ns;
	op.flags = TWHEEL_ABSOLUTE | (pass == RESERVE ? TWHEEL_IF_ABSENT : 0) |
		   (entry->flags & TWHEEL_ENTRY_LEASE ? TWHEEL_LEASE : 0);
	return op;
}

/* Returns an error, if there was one. Notes in each entry's spare field if its key was absent. */
static int restore_pass(struct twheel *wheel, struct twheel_entry *entries, size_t total,
			enum pass pass)
{
	struct twheel_op ops[RESTORE_BATCH];
	int err = 0;

	for (size_t done = 0; done < total && (!err || pass != RESERVE); done += RESTORE_BATCH) {
		size_t count = MIN(total - done, RESTORE_BATCH);
		int submitted;

		for (size_t i = 0; i < count; i++)
			ops[i] = restore_op(&entries[done + i], pass);
		submitted = twheel_submit(wheel, ops, count);
		if (submitted < 0)
			return submitted;
		for (size_t i = 0; i < count; i++) {
			entries[done + i].attempts = !ops[i].result;
			if (ops[i].result < 0 && ops[i].result != -EEXIST)
				err = ops[i].result;
		}
	}
	return err;
}

static void undo_reservations(struct twheel *wheel, const struct timer_list *list)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		if (list->entries[i].attempts)
			list->entries[count++] = list->entries[i];
	restore_pass(wheel, list->entries, count, UNDO);
}

enum status command_restore(const struct request *request)
{
	struct twheel *wheel = open_wheel(request, 0);
	struct timer_list list = {};
	const char *problem;
	size_t line;
	sigset_t all;
	int err;

	problem = dumpfile_read(stdin, &list, &line);
	if (problem)
		quit(STATUS_ERROR, "line %zu: %s; nothing was restored", line, problem);
	shift_deadlines(&list, -wall_offset(wheel));

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	err = restore_pass(wheel, list.entries, list.count, RESERVE);
	if (err)
		undo_reservations(wheel, &list);
	check(request, err);
	err = restore_pass(wheel, list.entries, list.count, COMMIT);
	if (err)
		quit(STATUS_ERROR,
		     "only some timers were restored (%s): make room and restore again",
		     strerror(-err));
	return STATUS_YES;
}
