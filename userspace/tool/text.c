// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <errno.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <twheel.h>

#include "text.h"

#define MINUTE		(60 * TWHEEL_SEC)
#define HOUR		(60 * MINUTE)
#define DAY		(24 * HOUR)

static const char *const clocks[] = {
	[TWHEEL_CLOCK_MONOTONIC] = "monotonic",
	[TWHEEL_CLOCK_BOOTTIME] = "boottime",
	[TWHEEL_CLOCK_MANUAL] = "manual",
	[TWHEEL_CLOCK_REALTIME] = "realtime",
};

/* Largest first. The first name is the one that is printed. */
static const struct unit {
	int64_t ns;
	const char *names[5];
} units[] = {
	{ DAY, { "d", "day", "days" } },
	{ HOUR, { "h", "hr", "hrs", "hour", "hours" } },
	{ MINUTE, { "m", "min", "mins", "minute", "minutes" } },
	{ TWHEEL_SEC, { "s", "sec", "secs", "second", "seconds" } },
	{ TWHEEL_MSEC, { "ms", "msec", "millisecond", "milliseconds" } },
	{ TWHEEL_USEC, { "us", "usec", "microseconds", "\u00b5s", "\u03bcs" } },
	{ 1, { "ns", "nsec", "nanosecond", "nanoseconds" } },
	{ 7 * DAY, { "w", "week", "weeks" } },	/* read, but never printed */
};

bool is_word(const char *text, const char *word)
{
	text = skip_space(text);
	return !strncasecmp(text, word, strlen(word)) && !*skip_space(text + strlen(word));
}

/* Write at least @width digits, and no NUL. printf() would be most of a listing's cost. */
char *put_digits(char *end, uint64_t number, size_t width)
{
	char digits[20], *first = digits + sizeof(digits);
	size_t count;

	do {
		*--first = '0' + number % 10;
		number /= 10;
	} while (number);
	count = digits + sizeof(digits) - first;
	for (; width > count; width--)
		*end++ = '0';
	return mempcpy(end, first, count);
}

char *put_number(char *end, uint64_t number)
{
	return put_digits(end, number, 1);
}

struct text format_number(uint64_t number)
{
	struct text text;

	*put_number(text.s, number) = '\0';
	return text;
}

char *put_deadline(char *end, int64_t ns)
{
	if (ns >= 0)
		return put_number(end, ns);
	*end++ = '-';
	return put_number(end, -(uint64_t)ns);
}

/* Returns what follows the number and any space, or NULL if there is none or it is too big. */
static const char *scan_number(const char *text, int base, uint64_t *number)
{
	char *end;

	text = skip_space(text);
	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, base);
	return errno ? NULL : skip_space(end);
}

const char *parse_number(const char *text, uint64_t *number)
{
	bool hexadecimal;

	text = skip_space(text);
	hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	text = scan_number(text, hexadecimal ? 16 : 10, number);
	return text && !*text ? NULL : "expected a whole number from 0 to 18446744073709551615";
}

const char *parse_deadline(const char *text, int64_t *ns)
{
	char *end;

	errno = 0;
	*ns = strtoll(text, &end, 10);
	if (errno || end == text || *skip_space(end))
		return "expected a deadline in nanoseconds, as take and get print it";
	return NULL;
}

/* What the digits after a decimal point come to in @unit, rounded up: never early. */
int64_t fraction_of(const char *digits, size_t count, int64_t unit)
{
	int64_t ns = 0;

	while (count--)
		ns = ((digits[count] - '0') * unit + ns + 9) / 10;
	return ns;
}

static int64_t find_unit(const char *name, size_t length)
{
	int initial = tolower((unsigned char)*name);

	for (const struct unit *unit = units; unit < units + COUNT(units); unit++)
		for (size_t i = 0; i < COUNT(unit->names) && unit->names[i]; i++)
			if ((unsigned char)*unit->names[i] == initial &&
			    strlen(unit->names[i]) == length &&
			    !strncasecmp(unit->names[i], name, length))
				return unit->ns;
	return 0;
}

/* Add one number with its unit to @total, and move @text past them. */
static const char *scan_term(const char **text, int64_t *total)
{
	const char *whole = *text, *point = whole + strspn(whole, DIGITS);
	const char *decimals = point + (*point == '.');
	size_t decimal_count = strspn(decimals, DIGITS);
	const char *name = skip_space(decimals + decimal_count);
	size_t name_length = strcspn(name, DIGITS "." TEXT_SPACE);
	int64_t unit = find_unit(name, name_length), ns;
	uint64_t number = 0;

	if (point == whole && !decimal_count)
		return *whole == '-' ? "a duration cannot be negative" :
				       "expected a duration such as 250ms, 1.5s, 1m30s or 2d";
	if (*name == ',')
		return "a duration has no commas: write 1.5s or 1500ms";
	if (*name == 'M' && name_length == 1)
		return "M could be minutes or months: write m for minutes, or days such as 60d";
	if (!unit)
		return "each number needs a unit: ns, us, ms, s, m, h, d or w";
	if ((point != whole && !scan_number(whole, 10, &number)) ||
	    ckd_mul(&ns, number, unit) ||
	    ckd_add(&ns, ns, fraction_of(decimals, decimal_count, unit)) ||
	    ckd_add(total, ns, *total))
		return "too long: the limit is 292 years, or write \"never\"";
	*text = skip_space(name + name_length);
	return NULL;
}

const char *parse_duration(const char *text, int64_t *ns)
{
	const char *problem;

	*ns = is_word(text, "never") ? TWHEEL_NEVER : 0;
	if (*ns || is_word(text, "0"))
		return NULL;
	text = skip_space(text);
	do {
		problem = scan_term(&text, ns);
	} while (!problem && *text);
	return problem;
}

const char *parse_period(const char *text, int64_t *ns)
{
	const char *problem = parse_duration(text, ns);

	if (!problem && !*ns)
		return "it must be longer than zero";
	return problem;
}

/* Exact, so that it parses back to the same value. @ns is not negative. */
char *put_duration(char *end, int64_t ns)
{
	if (!ns || ns == TWHEEL_NEVER)
		return stpcpy(end, ns ? "never" : "0s");
	for (const struct unit *unit = units; ns; unit++) {
		if (ns < unit->ns)
			continue;
		end = put_number(end, ns / unit->ns);
		ns %= unit->ns;
		/* From seconds down, the rest is decimals. */
		if (ns && unit->ns <= TWHEEL_SEC) {
			*end++ = '.';
			end = put_digits(end, ns * (TWHEEL_SEC / unit->ns), 9);
			while (end[-1] == '0')
				end--;
			ns = 0;
		}
		end = stpcpy(end, unit->names[0]);
	}
	return end;
}

struct text format_duration(int64_t ns)
{
	struct text text;

	put_duration(text.s, ns);
	return text;
}

const char *check_name(const char *text)
{
	size_t length = strspn(text, TWHEEL_NAME_CHARS);

	if (!length || length > TWHEEL_NAME_MAX || text[length])
		return "a wheel's name is 1 to 63 letters, digits, '_' and '-'";
	return NULL;
}

const char *parse_clock(const char *text, uint32_t *clock)
{
	for (*clock = 0; *clock < COUNT(clocks); ++*clock)
		if (is_word(text, clocks[*clock]))
			return NULL;
	return "expected monotonic, boottime, realtime or manual";
}

const char *format_clock(uint32_t clock)
{
	return clock < COUNT(clocks) ? clocks[clock] : "unknown";
}

const char *parse_slots(const char *text, uint16_t slots[8])
{
	uint64_t radix;

	memset(slots, 0, 8 * sizeof(*slots));
	for (int level = 0; level < 8; level++) {
		text = scan_number(text, 10, &radix);
		if (!text || radix < TWHEEL_SLOTS_MIN || radix > TWHEEL_SLOTS_MAX)
			break;
		slots[level] = radix;
		if (!*text)
			return NULL;
		text += *text == ',';
	}
	return "expected up to 8 numbers from 2 to 4096, such as 60,60,24";
}

struct text format_slots(const uint16_t slots[8])
{
	struct text text = {};
	char *end = text.s;

	for (int level = 0; level < 8 && slots[level]; level++)
		end += sprintf(end, level ? ",%u" : "%u", slots[level]);
	return text;
}

const char *parse_mode(const char *text, unsigned int *mode)
{
	uint64_t number;

	text = scan_number(text, 8, &number);
	if (!text || *text || !number || number > 0777)
		return "expected octal permissions from 001 to 777, such as 660";
	*mode = number;
	return NULL;
}
