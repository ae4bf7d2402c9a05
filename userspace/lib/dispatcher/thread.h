/* SPDX-License-Identifier: MIT */
/* A dispatcher's background thread. */
#ifndef TW_DISPATCHER_THREAD_H
#define TW_DISPATCHER_THREAD_H

#include "state.h"

void tw_thread_init(struct twheel_dispatcher *dispatcher);
void tw_thread_destroy(struct twheel_dispatcher *dispatcher);

#endif /* TW_DISPATCHER_THREAD_H */
