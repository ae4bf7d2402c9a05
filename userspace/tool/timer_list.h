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
/* Earliest first, and then by key. */
void timer_list_sort(struct timer_list *list);
/* Move the deadlines to a clock that reads @ns more. */
void timer_list_shift(struct timer_list *list, int64_t ns);

#endif /* TWHEEL_TIMER_LIST_H */
