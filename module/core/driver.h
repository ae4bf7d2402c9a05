/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The loops that lock the engine, bring it up to date, call it and give it memory. They
 * serve both backends, through host.h. No hold of the lock grows with the number of
 * timers. An @offset is the caller's time less the host's.
 */
#ifndef TW_DRIVER_H
#define TW_DRIVER_H

#include "host.h"

/* Operations for each hold of the lock. */
#define TW_APPLY_BATCH	24

void tw_driver_apply(struct tw_engine *engine, struct twheel_op *ops, unsigned int count,
		     s64 offset, int *no_memory);
int tw_driver_clear(struct tw_engine *engine);
ssize_t tw_driver_take(struct tw_engine *engine, void *reader, size_t max, s64 offset);
bool tw_driver_await(struct tw_engine *engine);
int tw_driver_advance(struct tw_engine *engine, s64 delta);
void tw_driver_run_locked(struct tw_engine *engine);
void tw_driver_begin_tidying(struct tw_engine *engine);
bool tw_driver_reclaim(struct tw_engine *engine, unsigned int steps);
void tw_driver_end_tidying(struct tw_engine *engine);
void tw_driver_destroy(struct tw_engine *engine);

s64 tw_driver_now(struct tw_engine *engine);
bool tw_driver_query(struct tw_engine *engine, struct twheel_entry *entry, s64 offset);
unsigned int tw_driver_list(struct tw_engine *engine, u64 *cursor, struct twheel_entry *entries,
			    unsigned int max, s64 offset);
bool tw_driver_next(struct tw_engine *engine, s64 *time, s64 offset);
int tw_driver_stats(struct tw_engine *engine, struct twheel_stats *stats);

#endif /* TW_DRIVER_H */
