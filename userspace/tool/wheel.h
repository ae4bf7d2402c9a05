/* SPDX-License-Identifier: MIT */
/* An open wheel. Each call exits if it fails, and the exit of the process closes the wheel. */
#ifndef TWHEEL_WHEEL_H
#define TWHEEL_WHEEL_H

#include "timer_list.h"

struct wheel {
	const char *name;
	struct twheel *handle;
	struct twheel_info info;
};

/* @flags is TWHEEL_READ_ONLY or 0. */
struct wheel wheel_open(const char *name, uint32_t flags);
/* A wheel that has yet to be published as @name. */
struct wheel wheel_new(const char *name, const struct twheel_options *settings);
struct wheel wheel_from_handle(const char *name, struct twheel *handle);

/* Earliest first. */
struct timer_list wheel_timers(const struct wheel *wheel);
struct twheel_stats wheel_stats(const struct wheel *wheel);
/* The wall clock's reading less the wheel's. */
int64_t wheel_wall_offset(const struct wheel *wheel);

static inline bool wheel_is_realtime(const struct wheel *wheel)
{
	return wheel->info.settings.clock == TWHEEL_CLOCK_REALTIME;
}

/* How many open files the wheel has besides this one. Modules before 1.1 do not say. */
static inline uint64_t other_users(const struct twheel_stats *stats)
{
	return stats->files ? stats->files - 1 : 0;
}

#endif /* TWHEEL_WHEEL_H */
