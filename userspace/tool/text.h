/* SPDX-License-Identifier: MIT */
/*
 * Numbers, durations and settings as people write them.
 *
 * A parse_*() function ignores letter case and surrounding space, and returns NULL or
 * what is wrong. A put_*() function writes at @end, which has room for a struct text,
 * and returns the new end. It need not write a NUL.
 */
#ifndef TWHEEL_TEXT_H
#define TWHEEL_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define TEXT_SPACE	" \t\r\n"
#define DIGITS		"0123456789"
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

/* A formatted value. Returned by value, so it can be an argument of printf(). */
struct text {
	char s[48];
};

static inline bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline const char *skip_space(const char *text)
{
	while (is_space(*text))
		text++;
	return text;
}

bool is_word(const char *text, const char *word);
int64_t fraction_of(const char *digits, size_t count, int64_t unit);

const char *check_name(const char *text);
const char *parse_number(const char *text, uint64_t *number);
const char *parse_deadline(const char *text, int64_t *ns);
const char *parse_duration(const char *text, int64_t *ns);
const char *parse_period(const char *text, int64_t *ns);
const char *parse_clock(const char *text, uint32_t *clock);
const char *parse_slots(const char *text, uint16_t slots[8]);
const char *parse_mode(const char *text, unsigned int *mode);

char *put_digits(char *end, uint64_t number, size_t width);
char *put_number(char *end, uint64_t number);
char *put_deadline(char *end, int64_t ns);
char *put_duration(char *end, int64_t ns);

struct text format_number(uint64_t number);
struct text format_duration(int64_t ns);
struct text format_slots(const uint16_t slots[8]);
const char *format_clock(uint32_t clock);

#endif /* TWHEEL_TEXT_H */
