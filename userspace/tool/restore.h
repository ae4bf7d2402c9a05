/* SPDX-License-Identifier: MIT */
/* Adding a dump's timers to a wheel. */
#ifndef TWHEEL_RESTORE_H
#define TWHEEL_RESTORE_H

#include "request.h"
#include "wheel.h"

void restore_from_file(const struct wheel *wheel, const char *path);
enum status command_restore(const struct request *request);

#endif /* TWHEEL_RESTORE_H */
