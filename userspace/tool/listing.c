// SPDX-License-Identifier: MIT

#include <stdckdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "date.h"
#include "listing.h"
#include "report.h"
#include "wheel.h"

#define LINE_BYTES	320

static const char *repeat_kind(const struct twheel_entry *entry)
{
	return entry->flags & TWHEEL_ENTRY_LEASE ? "lease" : "every";
}

/* Taken and not acknowledged. A job that failed looks the same until its lease ends. */
static bool is_running(const struct twheel_entry *entry)
{
	return entry->flags & TWHEEL_ENTRY_LEASE && entry->attempts &&
	       !(entry->flags & TWHEEL_ENTRY_EXPIRED);
}

static int64_t time_left(const struct twheel_entry *entry, int64_t now)
{
	int64_t left;

	if (entry->deadline == TWHEEL_NEVER || ckd_sub(&left, entry->deadline, now))
		return entry->deadline;
	return left;
}

static char *put_plain(char *end, const struct twheel_entry *entry, int64_t now)
{
	int64_t left = time_left(entry, now);

	end = put_number(end, entry->key);
	end = put_deadline(stpcpy(end, " "), entry->deadline);
	if (left <= 0)
		end = stpcpy(end, " due");
	else if (left == TWHEEL_NEVER)
		end = stpcpy(end, " never");
	else
		end = put_duration(stpcpy(end, " in "), left);
	if (entry->period_ns) {
		end = stpcpy(stpcpy(end, " "), repeat_kind(entry));
		end = put_duration(stpcpy(end, " "), entry->period_ns);
	}
	return end;
}

static char *put_json(char *end, const struct wheel *wheel, const struct twheel_entry *entry,
		      int64_t now)
{
	end = put_number(stpcpy(end, "{\"key\":\""), entry->key);
	end = put_deadline(stpcpy(end, "\",\"deadline_ns\":\""), entry->deadline);
	end = put_deadline(stpcpy(end, "\",\"left_ns\":\""), time_left(entry, now));
	end = stpcpy(end, "\",\"expired\":");
	end = stpcpy(end, entry->flags & TWHEEL_ENTRY_EXPIRED ? "true" : "false");
	if (entry->period_ns) {
		end = stpcpy(stpcpy(end, ",\""), repeat_kind(entry));
		end = put_number(stpcpy(end, "_ns\":\""), entry->period_ns);
		end = put_number(stpcpy(end, "\",\"attempts\":"), entry->attempts);
	}
	if (entry->flags & TWHEEL_ENTRY_LEASE)
		end = stpcpy(stpcpy(end, ",\"running\":"), is_running(entry) ? "true" : "false");
	if (wheel_is_realtime(wheel))
		end = stpcpy(put_timestamp(stpcpy(end, ",\"time\":\""), entry->deadline), "\"");
	return stpcpy(end, "}");
}

static void print_lines(const struct wheel *wheel, const struct twheel_entry *entries,
			size_t count, bool json)
{
	int64_t now = twheel_now(wheel->handle);
	char line[LINE_BYTES];

	for (const struct twheel_entry *entry = entries; count--; entry++) {
		char *end = json ? put_json(line, wheel, entry, now) : put_plain(line, entry, now);

		*end++ = '\n';
		fwrite(line, 1, end - line, stdout);
	}
}

/* A manual clock has no dates, so its deadlines are shown as its own readings. */
static struct text format_due(const struct wheel *wheel, int64_t deadline, int64_t wall_offset)
{
	int64_t wall;

	if (deadline == TWHEEL_NEVER || wheel->info.settings.clock == TWHEEL_CLOCK_MANUAL)
		return format_duration(MAX(deadline, 0));
	if (ckd_add(&wall, deadline, wall_offset))
		wall = deadline;
	return format_local_time(wall);
}

/* Rounded up: to seconds, or under ten of them to milliseconds. */
static struct text format_left(int64_t left)
{
	int64_t step = left < 10 * TWHEEL_SEC ? TWHEEL_MSEC : TWHEEL_SEC;

	if (left <= 0 || left == TWHEEL_NEVER)
		return (struct text){ "-" };
	return format_duration((left + step - 1) / step * step);
}

static struct text format_state(const struct twheel_entry *entry, int64_t left)
{
	bool lease = entry->flags & TWHEEL_ENTRY_LEASE;
	struct text text;

	if (is_running(entry))
		sprintf(text.s, "running, attempt %u", entry->attempts);
	else if (lease && entry->attempts)
		sprintf(text.s, "due, attempt %u", entry->attempts + 1);
	else if (lease && left == TWHEEL_NEVER)
		strcpy(text.s, "parked");
	else
		strcpy(text.s, left > 0 ? "waiting" : "due");
	return text;
}

static int key_width(const struct timer_list *list)
{
	uint64_t largest = 0;

	for (size_t i = 0; i < list->count; i++)
		largest = MAX(largest, list->entries[i].key);
	return MAX(strlen(format_number(largest).s), strlen("KEY"));
}

static void print_table(const struct wheel *wheel, const struct timer_list *list)
{
	static const char row[] = "%*s  %-24s  %-13s  %-12s  %s\n";
	int64_t now = twheel_now(wheel->handle), wall_offset = wheel_wall_offset(wheel);
	int width = key_width(list);

	tzset();
	printf(row, width, "KEY", "DUE", "IN", "REPEATS", "STATE");
	for (size_t i = 0; i < list->count; i++) {
		const struct twheel_entry *entry = &list->entries[i];
		int64_t left = time_left(entry, now);
		char repeats[LINE_BYTES] = "-";

		if (entry->period_ns)
			sprintf(repeats, "%s %s", repeat_kind(entry),
				format_duration(entry->period_ns).s);
		printf(row, width, format_number(entry->key).s,
		       format_due(wheel, entry->deadline, wall_offset).s, format_left(left).s,
		       repeats, format_state(entry, left).s);
	}
}

enum status command_get(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, TWHEEL_READ_ONLY);
	struct twheel_entry entry;

	if (!check(wheel.name, twheel_query(wheel.handle, request->op.key, &entry)))
		quit(STATUS_NO, "%s: key %" PRIu64 " is not pending", wheel.name, request->op.key);
	print_lines(&wheel, &entry, 1, request->json);
	return STATUS_YES;
}

enum status command_ls(const struct request *request)
{
	struct timer_list list;
	struct wheel wheel;

	if (request->json && request->table)
		quit(STATUS_ERROR, "give --json or --table, not both");
	wheel = wheel_open(request->name, TWHEEL_READ_ONLY);
	list = wheel_timers(&wheel);
	if (request->table || (!request->json && isatty(STDOUT_FILENO)))
		print_table(&wheel, &list);
	else
		print_lines(&wheel, list.entries, list.count, request->json);
	return STATUS_YES;
}
