/* SPDX-License-Identifier: MIT */
/* The embedded backend. */
#ifndef TW_EMBEDDED_H
#define TW_EMBEDDED_H

#include "handle.h"

int tw_embedded_open(struct twheel *wheel, struct twheel_settings *settings);

#endif /* TW_EMBEDDED_H */
