/* SPDX-License-Identifier: MIT */
/* The consumer that runs a command for each job. */
#ifndef TWHEEL_RUN_H
#define TWHEEL_RUN_H

#include "request.h"

enum status command_run(const struct request *request);

#endif /* TWHEEL_RUN_H */
