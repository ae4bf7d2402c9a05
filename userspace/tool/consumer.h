/* SPDX-License-Identifier: MIT */
/* What take and run have in common. */
#ifndef TWHEEL_CONSUMER_H
#define TWHEEL_CONSUMER_H

#include "request.h"
#include "wheel.h"

/* Make an event that could not be handled due again. Warns if it cannot. */
void put_back(const struct wheel *wheel, const struct twheel_event *event);
/* Give the arming that an event came from another deadline. Returns as twheel_apply(). */
int move_arming(const struct wheel *wheel, const struct twheel_event *event, int64_t deadline);
/* Yes if a consumer got as many events as -n asked for, or without -n any at all. */
enum status consumer_status(const struct request *request, uint64_t taken);

#endif /* TWHEEL_CONSUMER_H */
