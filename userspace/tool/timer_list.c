// SPDX-License-Identifier: MIT

#include <stdckdint.h>
#include <stdlib.h>

#include "timer_list.h"

struct twheel_entry *timer_list_reserve(struct timer_list *list, size_t more)
{
	if (list->room - list->count < more) {
		size_t room = 2 * list->room + more;
		void *entries = reallocarray(list->entries, room, sizeof(*list->entries));

		if (!entries)
			return NULL;
		list->entries = entries;
		list->room = room;
	}
	return &list->entries[list->count];
}

static int by_deadline(const void *left, const void *right)
{
	const struct twheel_entry *a = left, *b = right;

	if (a->deadline != b->deadline)
		return a->deadline < b->deadline ? -1 : 1;
	return (a->key > b->key) - (a->key < b->key);
}

void timer_list_sort(struct timer_list *list)
{
	qsort(list->entries, list->count, sizeof(*list->entries), by_deadline);
}

void timer_list_shift(struct timer_list *list, int64_t ns)
{
	for (size_t i = 0; i < list->count; i++) {
		int64_t *deadline = &list->entries[i].deadline;

		if (*deadline != TWHEEL_NEVER && ckd_add(deadline, *deadline, ns))
			*deadline = ns < 0 ? INT64_MIN : TWHEEL_NEVER;
	}
}
