/* SPDX-License-Identifier: MIT */
/* A handle. Both backends speak the device's ioctls and offer its cells. */
#ifndef TW_HANDLE_H
#define TW_HANDLE_H

#include <sys/ioctl.h>
#include <time.h>
#include <twheel.h>

#include "clock.h"
#include "embedded/embedded.h"

/**
 * struct twheel - one process's way to a wheel
 * @cells: The mapping, or NULL.
 * @add_keys: Keys below this may be added through @cells.
 * @cancel_keys: Keys below this may be cancelled through @cells.
 * @offset: This process's time less that in @cells.
 * @manual_now: Where the manual clock can be read without a call, or NULL.
 * @clock: The wheel's clock, if it is not manual.
 * @fd: A kernel wheel's descriptor.
 * @embedded: An embedded wheel, or NULL.
 * @stop: Set by twheel_shutdown().
 * @unshared: The wheel is of no use to a forked child.
 * @orphaned: This is such a child.
 * @info: As it was at opening.
 * @link: In the list of handles that fork() must see to.
 *
 * Only @stop changes while other threads can be using the handle.
 */
struct twheel {
	struct twheel_cell *cells;
	u64 add_keys;
	u64 cancel_keys;
	s64 offset;
	const s64 *manual_now;
	clockid_t clock;
	int fd;
	struct tw_embedded *embedded;
	u32 stop;
	bool unshared;
	bool orphaned;
	struct twheel_info info;
	struct list_head link;
};

int tw_fork_watch(struct twheel *wheel);
void tw_fork_forget(struct twheel *wheel);

/* An ioctl, on either backend. Returns a negative errno. */
static inline int tw_call(const struct twheel *wheel, unsigned int cmd, void *arg)
{
	int result;

	if (unlikely(wheel->orphaned))
		return -ECHILD;
	if (wheel->embedded)
		return tw_embedded_ioctl(wheel->embedded, cmd, arg);
	result = ioctl(wheel->fd, cmd, arg);
	return unlikely(result < 0) ? -errno : result;
}

/* For a handle with cells, or with a clock that is not manual. */
static inline s64 tw_now(const struct twheel *wheel)
{
	if (wheel->manual_now)
		return __atomic_load_n((const atomic64_t *)wheel->manual_now, __ATOMIC_RELAXED);
	return tw_clock_read(wheel->clock);
}

/* A count as the ioctls take it and the calls return it. */
static inline u32 tw_count(size_t count)
{
	return min(count, INT_MAX);
}

#endif /* TW_HANDLE_H */
