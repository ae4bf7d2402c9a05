// SPDX-License-Identifier: MIT
/*
 * A restore first reserves each absent key with a timer that is never due. That is
 * the step that can run out of room or memory, and it can be undone, since no reader
 * sees it. Only then does it set the real deadlines.
 */

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "date.h"
#include "dumpfile.h"
#include "report.h"
#include "restore.h"

#define BATCH		1024
/* A clock may be corrected by this much between a dump and its restore. */
#define CLOCK_SLACK	(60 * TWHEEL_SEC)
/* The start of 2020, which is before the first dump was written. */
#define CLOCK_FLOOR	(1577836800 * TWHEEL_SEC)

typedef struct twheel_op make_op(const struct twheel_entry *entry);

static struct twheel_op add_op(const struct twheel_entry *entry)
{
	return (struct twheel_op){
		.opcode = TWHEEL_OP_ADD,
		.flags = TWHEEL_ABSOLUTE | (entry->flags & TWHEEL_ENTRY_LEASE ? TWHEEL_LEASE : 0),
		.key = entry->key,
		.time_ns = entry->deadline,
		.period_ns = entry->period_ns,
	};
}

static struct twheel_op reserve_op(const struct twheel_entry *entry)
{
	struct twheel_op op = add_op(entry);

	op.flags |= TWHEEL_IF_ABSENT;
	op.time_ns = TWHEEL_NEVER;
	return op;
}

static struct twheel_op unreserve_op(const struct twheel_entry *entry)
{
	return (struct twheel_op){
		.opcode = TWHEEL_OP_CANCEL,
		.flags = TWHEEL_IF_DEADLINE,
		.key = entry->key,
		.if_deadline = TWHEEL_NEVER,
	};
}

/*
 * Submit an operation for each timer, and return the first error other than -EEXIST.
 * Sets @was_absent for each key that an add found absent.
 */
static int submit_all(struct twheel *handle, const struct timer_list *list, make_op *make,
		      bool *was_absent)
{
	struct twheel_op ops[BATCH];
	int err = 0;

	for (size_t done = 0; done < list->count;) {
		size_t count = MIN(list->count - done, BATCH);
		int submitted;

		for (size_t i = 0; i < count; i++)
			ops[i] = make(&list->entries[done + i]);
		submitted = twheel_submit(handle, ops, count);
		if (submitted < 0)
			return submitted;
		for (int i = 0; i < submitted; i++, done++) {
			was_absent[done] = !ops[i].result;
			if (!err && ops[i].result < 0 && ops[i].result != -EEXIST)
				err = ops[i].result;
		}
	}
	return err;
}

static void undo_reservations(struct twheel *handle, struct timer_list *list, bool *was_absent)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		if (was_absent[i])
			list->entries[count++] = list->entries[i];
	list->count = count;
	submit_all(handle, list, unreserve_op, was_absent);
}

static void add_timers(const struct wheel *wheel, struct timer_list *list)
{
	bool *was_absent = allocate(list->count, sizeof(*was_absent));
	sigset_t all;
	int err;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	err = submit_all(wheel->handle, list, reserve_op, was_absent);
	if (err)
		undo_reservations(wheel->handle, list, was_absent);
	check(wheel->name, err);
	err = submit_all(wheel->handle, list, add_op, was_absent);
	if (err)
		quit(STATUS_ERROR,
		     "only some timers were restored (%s): make room and restore again",
		     strerror(-err));
	free(was_absent);
}

/* A time that the clock must have reached. Version 1 has only its deadlines to go by. */
static int64_t made_no_earlier_than(const struct dump *dump)
{
	if (dump->made != DUMP_UNDATED)
		return dump->made;
	for (size_t i = 0; i < dump->timers.count; i++) {
		int64_t deadline = dump->timers.entries[i].deadline;

		if (deadline >= CLOCK_FLOOR && deadline != TWHEEL_NEVER)
			return CLOCK_FLOOR;
	}
	return DUMP_UNDATED;
}

/* On other clocks, a deadline keeps whatever error the wall clock has now. */
static void require_a_true_clock(const struct wheel *wheel, const struct dump *dump)
{
	int64_t now = read_clock(CLOCK_REALTIME), made = made_no_earlier_than(dump);

	if (!wheel_is_realtime(wheel) && now + CLOCK_SLACK < made)
		quit(STATUS_ERROR,
		     "the clock says %s, but the dump is from %s or later: set the clock, or use a wheel created with --clock realtime; nothing was restored",
		     format_local_time(now).s, format_local_time(made).s);
}

static void restore(const struct wheel *wheel, FILE *file, const char *source)
{
	static char input_buffer[65536];
	const char *problem;
	struct dump dump;
	size_t line;

	setvbuf(file, input_buffer, _IOFBF, sizeof(input_buffer));
	problem = dumpfile_read(file, &dump, &line);
	if (ferror(file))
		quit(STATUS_ERROR, "cannot read %s: %s; nothing was restored", source, problem);
	if (problem)
		quit(STATUS_ERROR, "%s, line %zu: %s; nothing was restored", source, line, problem);
	require_a_true_clock(wheel, &dump);
	timer_list_shift(&dump.timers, -wheel_wall_offset(wheel));
	add_timers(wheel, &dump.timers);
	free(dump.timers.entries);
}

void restore_from_file(const struct wheel *wheel, const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		quit(STATUS_ERROR, "cannot read %s: %m", path);
	restore(wheel, file, path);
	fclose(file);
}

enum status command_restore(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, 0);

	restore(&wheel, stdin, "the input");
	return STATUS_YES;
}
