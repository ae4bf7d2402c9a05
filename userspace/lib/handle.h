/* SPDX-License-Identifier: MIT */
/* A handle: one process's way to a wheel. */
#ifndef TW_HANDLE_H
#define TW_HANDLE_H

#include "backend.h"
#include "clock.h"

/**
 * struct twheel - a handle
 * @cells: The cells of small keys, or NULL.
 * @cell_keys: Keys below this are used through @cells. Zero if the handle may not.
 * @offset: This process's time less that in cells.
 * @log: The log, or NULL if there are no cells.
 * @pool_size: TWHEEL_POOL_SIZE once @pool may be used, and zero until then.
 * @pool_tried: Someone has tried to map @pool, which is done on first use.
 * @pool: The way to the cells of large keys.
 * @clock: The wheel's clock, if it is not manual.
 * @backend: The operations.
 * @fd: A kernel wheel's descriptor, or -1.
 * @embedded: An embedded wheel, or NULL.
 * @stop: Set by twheel_shutdown().
 * @refusal: Zero, or the error for any call that would change timers or take events.
 * @unshared: The wheel is of no use to a forked child.
 * @orphaned: This is such a child.
 * @info: As it was at opening.
 * @view: A copy of this handle that can only look, or NULL.
 * @link: In the list of handles that fork() must see to.
 * @emptied: The last wait on a kernel wheel left no event behind. Only a hint.
 *
 * Only @stop, @emptied and the pool change while other threads can be using the handle.
 */
struct twheel {
	struct twheel_cell *cells;
	u64 cell_keys;
	s64 offset;
	struct twheel_log *log;
	u32 pool_size;
	bool pool_tried;
	struct tw_pool pool;
	clockid_t clock;
	const struct tw_backend *backend;
	int fd;
	struct tw_embedded *embedded;
	u32 stop;
	int refusal;
	bool unshared;
	bool orphaned;
	struct twheel_info info;
	struct twheel *view;
	struct list_head link;
	bool emptied;
};

/* Call an operation of the backend that only looks, and one that changes timers. */
#define tw_backend_call(wheel, call, ...) \
	((*(wheel)->backend).call(wheel __VA_OPT__(, __VA_ARGS__)))
#define tw_look(wheel, ...) \
	(unlikely((wheel)->orphaned) ? -ECHILD : tw_backend_call(wheel, __VA_ARGS__))
#define tw_change(wheel, ...) \
	(unlikely((wheel)->refusal) ? (wheel)->refusal : tw_backend_call(wheel, __VA_ARGS__))

/* From now on, every change gives @error. */
static inline void tw_handle_refuse(struct twheel *wheel, int error)
{
	wheel->refusal = error;
	wheel->cell_keys = 0;
	wheel->pool_size = 0;
}

/* Make @view a copy of @wheel that can look and advance the clock. It is never closed. */
static inline void tw_handle_view(struct twheel *view, struct twheel *wheel)
{
	*view = *wheel;
	tw_handle_refuse(view, wheel->refusal ?: -EACCES);
	wheel->view = view;
}

static inline s64 tw_now(const struct twheel *wheel)
{
	if (wheel->info.settings.clock != TWHEEL_CLOCK_MANUAL)
		return tw_clock_read(wheel->clock);
	if (wheel->log)
		return atomic64_read((atomic64_t *)&wheel->log->now);
	return wheel->backend->now(wheel);
}

/* A count as the ioctls take it and the calls return it. */
static inline u32 tw_count(size_t count)
{
	return min(count, INT_MAX);
}

#endif /* TW_HANDLE_H */
