/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the driver needs from a backend. The module and the library's embedded backend
 * each define these functions, on an engine that is part of a structure of their own.
 */
#ifndef TW_HOST_H
#define TW_HOST_H

#include "engine.h"

/* Take the lock that guards the engine. */
void tw_host_lock(struct tw_engine *engine);

/* Arrange the engine's next run, open the log until then, wake readers, and unlock. */
void tw_host_unlock(struct tw_engine *engine);

/* Read the wheel's clock, which is not the manual one. With the lock held. */
s64 tw_host_clock(const struct tw_engine *engine);

/* Copy events to the backend's @reader, with the lock held. Returns how many arrived whole. */
unsigned int tw_host_deliver(void *reader, const struct twheel_event *events, unsigned int count);

/* The rest are called without the lock, and may sleep. */

/* After a short delivery, make room for the next event. False if the buffer is bad. */
bool tw_host_fault_in(void *reader);

/* Let others run between two holds of the lock. False if the caller is being killed. */
bool tw_host_yield(void);

/* A zeroed page for @offset in the mapping, or for TW_PRIVATE; or an ERR_PTR(). */
void *tw_host_alloc_page(struct tw_engine *engine, s64 offset);

/* The engine has begun to use a page at @offset in the mapping. */
void tw_host_map_page(struct tw_engine *engine, s64 offset);

/* Take a page away from every process that can see it, and free it. */
void tw_host_free_page(struct tw_engine *engine, struct tw_page page);

/* Have the driver tidy the engine within the idle period, unless that is arranged already. */
void tw_host_tidy_later(struct tw_engine *engine);

#endif /* TW_HOST_H */
