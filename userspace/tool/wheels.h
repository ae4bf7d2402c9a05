/* SPDX-License-Identifier: MIT */
/* Commands on whole wheels. */
#ifndef TWHEEL_WHEELS_H
#define TWHEEL_WHEELS_H

#include "request.h"

enum status command_create(const struct request *request);
enum status command_remove(const struct request *request);
enum status command_clear(const struct request *request);
enum status command_advance(const struct request *request);

#endif /* TWHEEL_WHEELS_H */
