/* SPDX-License-Identifier: MIT */
/* Commands that describe wheels. */
#ifndef TWHEEL_STATUS_H
#define TWHEEL_STATUS_H

#include "request.h"

enum status command_list(const struct request *request);
enum status command_stat(const struct request *request);

#endif /* TWHEEL_STATUS_H */
