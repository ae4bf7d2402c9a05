/* SPDX-License-Identifier: MIT */
/* Adding and cancelling: through the cell if it can be done, else through the backend. */
#ifndef TW_TIMERS_H
#define TW_TIMERS_H

#include "handle.h"

int tw_add_in_order(struct twheel *wheel, u64 key, s64 time, u16 flags);

#endif /* TW_TIMERS_H */
