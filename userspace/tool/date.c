// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <twheel.h>

#include "date.h"

#define DAY_SECONDS	86400

/* A time as it was written. @seconds counts from 1970, as if the zone were UTC. */
struct written_time {
	int64_t seconds;
	int64_t fraction_ns;
};

int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * TWHEEL_SEC + now.tv_nsec;
}

static bool scan_one_of(const char **text, const char *characters)
{
	for (; *characters; characters++) {
		if (**text == *characters) {
			++*text;
			return true;
		}
	}
	return false;
}

/* From one digit up to @width of them. */
static bool scan_field(const char **text, int width, int *value)
{
	const char *start = *text;

	for (*value = 0; *text - start < width && isdigit((unsigned char)**text); ++*text)
		*value = *value * 10 + **text - '0';
	return *text != start;
}

static bool scan_date(const char **text, struct tm *date)
{
	if (!scan_field(text, 4, &date->tm_year) || !scan_one_of(text, "-") ||
	    !scan_field(text, 2, &date->tm_mon) || !scan_one_of(text, "-") ||
	    !scan_field(text, 2, &date->tm_mday))
		return false;
	date->tm_year -= 1900;
	date->tm_mon--;
	return true;
}

/* The seconds are optional. Second 60, a leap second, is read as the start of the next minute. */
static bool scan_time_of_day(const char **text, struct written_time *time)
{
	int hour, minute, second = 0;

	if (!scan_field(text, 2, &hour) || !scan_one_of(text, ":") || !scan_field(text, 2, &minute))
		return false;
	time->fraction_ns = 0;
	if (scan_one_of(text, ":")) {
		if (!scan_field(text, 2, &second))
			return false;
		if (scan_one_of(text, ".")) {
			size_t count = strspn(*text, DIGITS);

			time->fraction_ns = fraction_of(*text, count, TWHEEL_SEC);
			*text += count;
		}
	}
	time->seconds = hour * 3600 + minute * 60 + second;
	return hour < 24 && minute < 60 && second <= 60;
}

/* False if there is no such day. timegm() is slow, and a dump's lines mostly share a date. */
static bool find_midnight(const struct tm *date, int64_t *seconds)
{
	static struct tm last = { .tm_year = 70, .tm_mday = 1 };
	static int64_t last_midnight;

	if (date->tm_year != last.tm_year || date->tm_mon != last.tm_mon ||
	    date->tm_mday != last.tm_mday) {
		last = *date;
		last_midnight = timegm(&last);
	}
	*seconds = last_midnight;
	/* timegm() has turned 30 February into a day in March. */
	return last.tm_mon == date->tm_mon && last.tm_mday == date->tm_mday;
}

/* Everything but the zone. Gives @expected if the text has another shape. */
static const char *scan_written_time(const char **text, struct written_time *time,
				     const char *expected)
{
	struct tm date = {};
	int64_t midnight;

	if (!scan_date(text, &date) || !scan_one_of(text, "Tt \t"))
		return expected;
	*text = skip_space(*text);
	if (!scan_time_of_day(text, time))
		return expected;
	if (!find_midnight(&date, &midnight))
		return "there is no such day";
	time->seconds += midnight;
	return NULL;
}

/* Z, +01, +0100 or +01:00, as seconds east of UTC. */
static bool scan_zone(const char **text, long *offset)
{
	int hours, minutes = 0;
	const char *sign;

	*offset = 0;
	*text = skip_space(*text);
	sign = *text;
	if (scan_one_of(text, "Zz"))
		return true;
	if (!scan_one_of(text, "+-") || !scan_field(text, 2, &hours) || *text != sign + 3)
		return false;
	if (scan_one_of(text, ":") || isdigit((unsigned char)**text)) {
		const char *start = *text;

		if (!scan_field(text, 2, &minutes) || *text != start + 2)
			return false;
	}
	*offset = (*sign == '-' ? -60 : 60) * (hours * 60 + minutes);
	return hours < 24 && minutes < 60;
}

static const char *to_nanoseconds(const struct written_time *time, long offset, int64_t *ns)
{
	int64_t seconds = time->seconds - offset, fraction = time->fraction_ns;

	/* Borrow a second, or the earliest times would overflow on the way. */
	if (seconds < 0) {
		seconds++;
		fraction -= TWHEEL_SEC;
	}
	if (ckd_mul(ns, seconds, TWHEEL_SEC) || ckd_add(ns, *ns, fraction))
		return "a time must lie between the years 1678 and 2261";
	return NULL;
}

static bool ends_word(const char *text)
{
	return !*text || is_space(*text);
}

const char *scan_timestamp(const char **text, int64_t *ns)
{
	struct written_time time;
	const char *problem;
	long offset;

	*text = skip_space(*text);
	if (!strncasecmp(*text, "never", 5) && ends_word(*text + 5)) {
		*text += 5;
		*ns = TWHEEL_NEVER;
		return NULL;
	}
	problem = scan_written_time(text, &time,
				    "expected a time such as 2030-01-31T12:00:00.25Z, or never");
	if (problem)
		return problem;
	if (!scan_zone(text, &offset) || !ends_word(*text))
		return "a time ends with its zone: Z, or an offset such as +01:00";
	return to_nanoseconds(&time, offset, ns);
}

static long local_offset(time_t seconds)
{
	struct tm tm = {};

	localtime_r(&seconds, &tm);
	return tm.tm_gmtoff;
}

static struct text format_offset(long offset)
{
	struct text text;

	sprintf(text.s, "%c%02ld:%02ld", offset < 0 ? '-' : '+', labs(offset) / 3600,
		labs(offset) / 60 % 60);
	return text;
}

/*
 * mktime() would guess where the clocks change. Instead, try the offsets of the day
 * before and the day after, and see which are in force at the time that they give.
 */
static const char *find_local_offset(int64_t seconds, long *offset)
{
	static char problem[256];
	long before, after;
	bool before_fits, after_fits;

	tzset();
	before = local_offset(seconds - DAY_SECONDS);
	after = local_offset(seconds + DAY_SECONDS);
	before_fits = local_offset(seconds - before) == before;
	after_fits = local_offset(seconds - after) == after;
	*offset = before_fits ? before : after;
	if (before == after || before_fits != after_fits)
		return NULL;
	if (!before_fits)
		return "daylight saving skips that local time: choose another, or add an offset";
	sprintf(problem,
		"daylight saving repeats that local time: add %s for the first, or %s for the second",
		format_offset(before).s, format_offset(after).s);
	return problem;
}

static const char *parse_epoch_seconds(const char *text, int64_t *ns)
{
	size_t whole = strspn(text, DIGITS);
	const char *decimals = text + whole + (text[whole] == '.');
	size_t count = strspn(decimals, DIGITS);
	struct written_time time = { .seconds = strtoll(text, NULL, 10) };

	if (!whole || *skip_space(decimals + count))
		return "expected seconds since 1970, such as @1896080400";
	time.fraction_ns = fraction_of(decimals, count, TWHEEL_SEC);
	if (to_nanoseconds(&time, 0, ns))
		return "too late: @ takes seconds since 1970, not milliseconds or nanoseconds";
	return NULL;
}

const char *parse_time(const char *text, int64_t *ns)
{
	static const char expected[] =
		"expected a time such as '2030-01-31 09:00', 2030-01-31T09:00:00Z or @1896080400";
	struct written_time time;
	const char *problem;
	long offset;

	text = skip_space(text);
	if (*text == '@')
		return parse_epoch_seconds(text + 1, ns);
	problem = scan_written_time(&text, &time, expected);
	if (problem)
		return problem;
	if (!*skip_space(text))
		problem = find_local_offset(time.seconds, &offset);
	else if (!scan_zone(&text, &offset) || *skip_space(text))
		problem = "after a 24-hour time comes Z, an offset such as +01:00, or nothing";
	if (problem)
		return problem;
	return to_nanoseconds(&time, offset, ns);
}

static time_t whole_seconds(int64_t ns)
{
	return ns / TWHEEL_SEC - (ns % TWHEEL_SEC < 0);
}

/* "2030-01-31T12:00:00". strftime() is slow, and a dump's lines often share a minute. */
static char *put_whole_seconds(char *end, time_t seconds)
{
	static char minute_text[sizeof("2030-01-31T12:00:")] = "1970-01-01T00:00:";
	static time_t minute;
	struct tm tm;

	if (seconds < minute || seconds >= minute + 60) {
		strftime(minute_text, sizeof(minute_text), "%Y-%m-%dT%H:%M:",
			 gmtime_r(&seconds, &tm));
		minute = seconds - tm.tm_sec;
	}
	end = mempcpy(end, minute_text, sizeof(minute_text) - 1);
	return put_digits(end, seconds - minute, 2);
}

char *put_timestamp(char *end, int64_t ns)
{
	if (ns == TWHEEL_NEVER)
		return stpcpy(end, "never");
	end = put_whole_seconds(end, whole_seconds(ns));
	*end++ = '.';
	end = put_digits(end, (ns % TWHEEL_SEC + TWHEEL_SEC) % TWHEEL_SEC, 9);
	return stpcpy(end, "Z");
}

struct text format_timestamp(int64_t ns)
{
	struct text text;

	put_timestamp(text.s, ns);
	return text;
}

struct text format_local_time(int64_t ns)
{
	time_t seconds = whole_seconds(ns);
	struct text text = {};
	struct tm tm;

	strftime(text.s, sizeof(text.s), "%Y-%m-%d %H:%M:%S %Z", localtime_r(&seconds, &tm));
	return text;
}
