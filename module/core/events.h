/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* From the ready queue to a reader. */
#ifndef TW_EVENTS_H
#define TW_EVENTS_H

#include "timer.h"

unsigned int tw_engine_peek(struct tw_engine *engine, struct twheel_event *events, size_t max,
			    s64 offset);
void tw_engine_consume(struct tw_engine *engine, const struct twheel_event *events,
		       unsigned int peeked, unsigned int count);

#endif /* TW_EVENTS_H */
