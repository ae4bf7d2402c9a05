// SPDX-License-Identifier: MIT

#include <errno.h>
#include <string.h>

#include "consumer.h"
#include "report.h"

int move_arming(const struct wheel *wheel, const struct twheel_event *event, int64_t deadline)
{
	struct twheel_op op = {
		.opcode = TWHEEL_OP_ADD,
		.flags = TWHEEL_ABSOLUTE | TWHEEL_MOVE | TWHEEL_IF_TOKEN,
		.key = event->key,
		.time_ns = deadline,
		.if_deadline = event->token,
	};

	return twheel_apply(wheel->handle, &op);
}

static int add_again(const struct wheel *wheel, const struct twheel_event *event)
{
	struct twheel_op op = {
		.opcode = TWHEEL_OP_ADD,
		.flags = TWHEEL_ABSOLUTE | TWHEEL_IF_ABSENT,
		.key = event->key,
		.time_ns = event->deadline,
	};

	return twheel_apply(wheel->handle, &op);
}

void put_back(const struct wheel *wheel, const struct twheel_event *event)
{
	int result = event->token ? move_arming(wheel, event, event->deadline) :
				    add_again(wheel, event);

	/* A failed condition means that the key has been added or cancelled since, which stands. */
	if (result < 0 && result != -EEXIST && result != -ENOENT && result != -ESTALE)
		warning("%s: key %" PRIu64 " was taken and cannot be put back (%s): add it again",
			wheel->name, event->key, strerror(-result));
}

enum status consumer_status(const struct request *request, uint64_t taken)
{
	bool enough = request->count == NO_LIMIT ? taken > 0 : taken == request->count;

	return enough ? STATUS_YES : STATUS_NO;
}
