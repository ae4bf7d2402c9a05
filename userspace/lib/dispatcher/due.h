/* SPDX-License-Identifier: MIT */
/* The list of due calls. All of these need the dispatcher's lock. */
#ifndef TW_DISPATCHER_DUE_H
#define TW_DISPATCHER_DUE_H

#include "state.h"

int tw_due_begin(struct twheel_dispatcher *dispatcher);
struct twheel_timer *tw_due_pop(struct twheel_dispatcher *dispatcher);
int tw_due_end(struct twheel_dispatcher *dispatcher);

#endif /* TW_DISPATCHER_DUE_H */
