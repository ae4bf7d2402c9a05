/* SPDX-License-Identifier: MIT */
/* Adding and cancelling: through the cell if it can be done, else through the backend. */
#ifndef TW_TIMERS_H
#define TW_TIMERS_H

#include "cell.h"

int tw_engine_add(struct twheel *wheel, u64 key, s64 time, s64 period, u16 flags);
int tw_add_as(struct twheel *wheel, u64 key, s64 time, u16 flags, enum tw_add_mode mode);

#endif /* TW_TIMERS_H */
