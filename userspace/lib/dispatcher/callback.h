/* SPDX-License-Identifier: MIT */
/* Changes to one callback timer. All need the dispatcher's lock. */
#ifndef TW_DISPATCHER_CALLBACK_H
#define TW_DISPATCHER_CALLBACK_H

#include "state.h"

bool tw_callback_unlink(struct twheel_timer *timer);
int tw_callback_withdraw(struct twheel_timer *timer);
void tw_callback_put(struct twheel_timer *timer);

#endif /* TW_DISPATCHER_CALLBACK_H */
