/* SPDX-License-Identifier: MIT */
/* The lock, the clock and the timerfd, for the core's driver. */
#ifndef TW_EMBEDDED_HOST_H
#define TW_EMBEDDED_HOST_H

#include "core/host.h"
#include "state.h"

void tw_embedded_stay_readable(struct tw_embedded *embedded);

#endif /* TW_EMBEDDED_HOST_H */
