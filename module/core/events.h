/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* From the ready queue to a reader. */
#ifndef TW_EVENTS_H
#define TW_EVENTS_H

#include "timer.h"

/* The first events of the ready queue, and their timers. */
struct tw_events {
	struct twheel_event events[TW_CHUNK_ENTRIES];
	struct tw_fetched fetched[TW_CHUNK_ENTRIES];
};

unsigned int tw_engine_peek(struct tw_engine *engine, struct tw_events *batch, size_t max,
			    s64 offset);
void tw_engine_consume(struct tw_engine *engine, const struct tw_events *batch,
		       unsigned int peeked, unsigned int count);

#endif /* TW_EVENTS_H */
