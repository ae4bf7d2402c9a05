/* SPDX-License-Identifier: MIT */
/*
 * Values as people write them. Parsers ignore letter case and surrounding space,
 * and return NULL or what is wrong.
 */
#ifndef TWHEEL_TEXT_H
#define TWHEEL_TEXT_H

#include <stdint.h>

#define TEXT_SPACE	" \t\r\n"

/* A formatted value. Returned by value, so it can be an argument of printf(). */
struct text {
	char s[48];
};

const char *parse_number(const char *text, uint64_t *number);
const char *parse_deadline(const char *text, int64_t *ns);
const char *parse_duration(const char *text, int64_t *ns);
const char *parse_period(const char *text, int64_t *ns);
const char *parse_wall_time(const char *text, int64_t *ns);
const char *parse_clock(const char *text, uint32_t *clock);
const char *parse_slots(const char *text, uint16_t slots[8]);
const char *parse_mode(const char *text, unsigned int *mode);

struct text format_duration(int64_t ns);
struct text format_wall_time(int64_t ns);
struct text format_slots(const uint16_t slots[8]);
const char *format_clock(uint32_t clock);

#endif /* TWHEEL_TEXT_H */
