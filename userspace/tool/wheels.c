// SPDX-License-Identifier: MIT
/* Whole wheels. The process is short, so its exit closes them. */

#include <errno.h>
#include <stdlib.h>

#include "tool.h"

#define LIST_BATCH	4096

struct twheel *open_wheel(const struct request *request, uint32_t flags)
{
	struct twheel_options options = { .name = request->options.name, .flags = flags };
	struct twheel *wheel;

	check(request, twheel_open(&wheel, &options));
	return wheel;
}

static int by_deadline(const void *left, const void *right)
{
	const struct twheel_entry *a = left, *b = right;

	if (a->deadline != b->deadline)
		return a->deadline < b->deadline ? -1 : 1;
	return (a->key > b->key) - (a->key < b->key);
}

/* Earliest first. */
struct timer_list list_timers(const struct request *request, struct twheel *wheel)
{
	struct timer_list list = {};
	uint64_t cursor = 0;
	int count;

	do {
		struct twheel_entry *room = timer_list_reserve(&list, LIST_BATCH);

		count = check(request,
			      room ? twheel_list(wheel, &cursor, room, LIST_BATCH) : -ENOMEM);
		list.count += count;
	} while (count);
	qsort(list.entries, list.count, sizeof(*list.entries), by_deadline);
	return list;
}

enum status command_create(const struct request *request)
{
	struct twheel_options options = request->options;
	struct twheel *wheel;

	options.name = NULL;
	check(request, twheel_open(&wheel, &options));
	check(request, twheel_publish(wheel, request->options.name, request->mode));
	return STATUS_YES;
}

enum status command_remove(const struct request *request)
{
	check(request, twheel_unpublish(request->options.name));
	return STATUS_YES;
}

enum status command_advance(const struct request *request)
{
	check(request, twheel_advance(open_wheel(request, 0), request->op.time_ns));
	return STATUS_YES;
}
