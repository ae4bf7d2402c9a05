/* SPDX-License-Identifier: MIT */
/* Putting handles right in a forked child, so that no other call has to ask. */
#ifndef TW_FORK_H
#define TW_FORK_H

#include "handle.h"

int tw_fork_watch(struct twheel *wheel);
void tw_fork_forget(struct twheel *wheel);

#endif /* TW_FORK_H */
