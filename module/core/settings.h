/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef TW_SETTINGS_H
#define TW_SETTINGS_H

#include "env.h"

int tw_settings_complete(struct twheel_settings *settings);

/* The system's clock behind a TWHEEL_CLOCK_* value. The manual clock gets the monotonic. */
static inline clockid_t tw_clock_id(u32 clock)
{
	if (clock == TWHEEL_CLOCK_BOOTTIME)
		return CLOCK_BOOTTIME;
	return clock == TWHEEL_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

#endif /* TW_SETTINGS_H */
