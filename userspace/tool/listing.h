/* SPDX-License-Identifier: MIT */
/* Commands that show timers. */
#ifndef TWHEEL_LISTING_H
#define TWHEEL_LISTING_H

#include "request.h"

enum status command_get(const struct request *request);
enum status command_ls(const struct request *request);

#endif /* TWHEEL_LISTING_H */
