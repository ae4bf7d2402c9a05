/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Looking at timers. None of this changes what a caller can see of them. */
#ifndef TW_INSPECT_H
#define TW_INSPECT_H

#include "engine.h"

bool tw_engine_query(const struct tw_engine *engine, struct twheel_entry *entry, s64 offset);
unsigned int tw_engine_list(const struct tw_engine *engine, u64 *cursor,
			    struct twheel_entry *entries, unsigned int max, s64 offset);
bool tw_engine_next_due(struct tw_engine *engine, s64 *time, int budget);
void tw_engine_stats(const struct tw_engine *engine, struct twheel_stats *stats);

#endif /* TW_INSPECT_H */
