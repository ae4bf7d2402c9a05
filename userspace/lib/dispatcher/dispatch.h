/* SPDX-License-Identifier: MIT */
/* Running the callbacks that are due. */
#ifndef TW_DISPATCHER_DISPATCH_H
#define TW_DISPATCHER_DISPATCH_H

#include "state.h"

/* How soon to try again when the wheel has no room for a periodic timer. */
#define TW_RETRY_NS	(10 * TWHEEL_MSEC)

static inline bool tw_is_lack_of_room(int result)
{
	return result == -ENOMEM || result == -EDQUOT || result == -ENOSPC;
}

int tw_dispatch_check_caller(struct twheel_dispatcher *dispatcher);
int tw_dispatch_once(struct twheel_dispatcher *dispatcher, s64 end, const bool *stop);

#endif /* TW_DISPATCHER_DISPATCH_H */
