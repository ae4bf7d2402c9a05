/* SPDX-License-Identifier: MIT */
/* What a handle needs from the module, or from an engine in this process. */
#ifndef TW_BACKEND_H
#define TW_BACKEND_H

#include <twheel.h>

#include "core/cell.h"

/* The mappings through which a large key's cell is found. */
struct tw_pool {
	struct twheel_cell *cells;
	const struct twheel_node *nodes;
	const u32 *buckets;
};

/**
 * struct tw_backend - operations, which mean what the ioctls do and return negative errnos
 * @apply: One operation. Returns its result.
 * @submit: Many. Returns how many were given a result.
 * @clear: End every timer.
 * @wait: Take events.
 * @shutdown: End every wait. Safe in a signal handler.
 * @advance: Move the manual clock.
 * @now: Read it. This must work in a forked child too.
 * @query: Look at one timer.
 * @list: One step of a listing, which may be empty before the end.
 * @next: When the next event comes. Returns 0 if that is only a lower bound.
 * @info: The settings.
 * @stats: The statistics.
 * @publish: Give the wheel a name.
 * @fd: The descriptor to poll.
 * @map_pool: Fill in the handle's pool. Returns whether it could.
 * @close: Let go of the wheel, and of the mappings.
 */
struct tw_backend {
	int (*apply)(struct twheel *wheel, struct twheel_op *op);
	int (*submit)(struct twheel *wheel, struct twheel_op *ops, u32 count);
	int (*clear)(struct twheel *wheel);
	int (*wait)(struct twheel *wheel, struct twheel_event *events, u32 max, s64 timeout);
	void (*shutdown)(struct twheel *wheel);
	int (*advance)(struct twheel *wheel, s64 delta);
	s64 (*now)(const struct twheel *wheel);
	int (*query)(struct twheel *wheel, struct twheel_entry *entry);
	int (*list)(struct twheel *wheel, u64 *cursor, struct twheel_entry *entries, u32 max);
	int (*next)(struct twheel *wheel, s64 *time);
	int (*info)(const struct twheel *wheel, struct twheel_info *info);
	int (*stats)(struct twheel *wheel, struct twheel_stats *stats);
	int (*publish)(struct twheel *wheel, const struct twheel_name_args *args);
	int (*fd)(const struct twheel *wheel);
	bool (*map_pool)(struct twheel *wheel);
	void (*close)(struct twheel *wheel);
};

#endif /* TW_BACKEND_H */
