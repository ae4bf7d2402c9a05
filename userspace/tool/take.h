/* SPDX-License-Identifier: MIT */
/* The consumer that prints events. */
#ifndef TWHEEL_TAKE_H
#define TWHEEL_TAKE_H

#include "request.h"

enum status command_take(const struct request *request);

#endif /* TWHEEL_TAKE_H */
