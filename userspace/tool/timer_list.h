/* SPDX-License-Identifier: MIT */
/* A growing array of timers. */
#ifndef TWHEEL_TIMER_LIST_H
#define TWHEEL_TIMER_LIST_H

#include <twheel.h>

struct timer_list {
	struct twheel_entry *entries;
	size_t count;
	size_t room;
};

/* Room for @more entries after the last, or NULL. */
struct twheel_entry *timer_list_reserve(struct timer_list *list, size_t more);
/* Fill an empty list with a wheel's timers, earliest first. Returns 0 or a negative errno. */
int timer_list_read(struct timer_list *list, struct twheel *wheel);
/* Move the deadlines to a clock that reads @ns more. */
void timer_list_shift(struct timer_list *list, int64_t ns);

#endif /* TWHEEL_TIMER_LIST_H */
