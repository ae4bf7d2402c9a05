/* SPDX-License-Identifier: GPL-2.0 */
/* All that a wheel does with no caller: running as time passes, and giving memory back. */
#ifndef TW_TICK_H
#define TW_TICK_H

#include "device.h"

void tw_tick_setup(struct tw_device *dev);
void tw_tick_stop(struct tw_device *dev);
void tw_tick_tidy_if_emptied(struct tw_device *dev);

#endif /* TW_TICK_H */
