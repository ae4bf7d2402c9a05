// SPDX-License-Identifier: MIT

#include <errno.h>

#include "date.h"
#include "node.h"
#include "report.h"
#include "wheel.h"

#define LIST_BATCH	4096

struct wheel wheel_from_handle(const char *name, struct twheel *handle)
{
	struct wheel wheel = { .name = name, .handle = handle };

	check(name, twheel_get_info(handle, &wheel.info));
	return wheel;
}

struct wheel wheel_open(const char *name, uint32_t flags)
{
	struct twheel_options options = { .name = name, .flags = flags };
	struct twheel *handle;

	check_named_node(name, twheel_open(&handle, &options));
	return wheel_from_handle(name, handle);
}

struct wheel wheel_new(const char *name, const struct twheel_options *settings)
{
	struct twheel *handle;

	check_main_node(twheel_open(&handle, settings));
	return wheel_from_handle(name, handle);
}

struct timer_list wheel_timers(const struct wheel *wheel)
{
	struct timer_list list = {};
	uint64_t cursor = 0;
	int count;

	do {
		struct twheel_entry *room = timer_list_reserve(&list, LIST_BATCH);

		count = room ? twheel_list(wheel->handle, &cursor, room, LIST_BATCH) : -ENOMEM;
		list.count += check(wheel->name, count);
	} while (count);
	timer_list_sort(&list);
	return list;
}

struct twheel_stats wheel_stats(const struct wheel *wheel)
{
	struct twheel_stats stats;

	check(wheel->name, twheel_get_stats(wheel->handle, &stats));
	return stats;
}

int64_t wheel_wall_offset(const struct wheel *wheel)
{
	int64_t now = twheel_now(wheel->handle);

	return wheel_is_realtime(wheel) ? 0 : read_clock(CLOCK_REALTIME) - now;
}
