/* SPDX-License-Identifier: MIT */
/* Commands that change one timer. */
#ifndef TWHEEL_TIMERS_H
#define TWHEEL_TIMERS_H

#include "request.h"

enum status command_add(const struct request *request);
enum status command_move(const struct request *request);
enum status command_renew(const struct request *request);
enum status command_cancel(const struct request *request);

#endif /* TWHEEL_TIMERS_H */
