// SPDX-License-Identifier: MIT

#include "date.h"
#include "node.h"
#include "report.h"
#include "wheel.h"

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

	check(wheel->name, timer_list_read(&list, wheel->handle));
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

	return wheel_is_realtime(wheel) ? 0 : wall_time() - now;
}
