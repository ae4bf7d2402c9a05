/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef TW_SETTINGS_H
#define TW_SETTINGS_H

#include "env.h"

int tw_settings_complete(struct twheel_settings *settings);

#endif /* TW_SETTINGS_H */
