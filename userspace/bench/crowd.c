// SPDX-License-Identifier: MIT

#include "crowd.h"

#define BATCH	1000

void crowd_add(const struct crowd *crowd)
{
	struct twheel_op ops[BATCH];

	for (size_t done = 0; done < crowd->size;) {
		int count;

		for (count = 0; count < BATCH && done < crowd->size; count++)
			ops[count] = (struct twheel_op){
				.opcode = TWHEEL_OP_ADD,
				.flags = TWHEEL_ABSOLUTE,
				.key = ++done * crowd->stride,
				.time_ns = crowd->deadline,
			};
		require(twheel_submit(crowd->wheel, ops, count) == count);
		for (int i = 0; i < count; i++)
			require(!must(ops[i].result));
	}
}

void crowd_add_singly(const struct crowd *crowd)
{
	for (size_t i = 1; i <= crowd->size; i++)
		require(!must(twheel_add_at(crowd->wheel, i * crowd->stride, crowd->deadline)));
}

void crowd_move(const struct crowd *crowd, int64_t deadline)
{
	for (size_t i = 1; i <= crowd->size; i++)
		require(twheel_add_at(crowd->wheel, i * crowd->stride, deadline) == 1);
}

void crowd_cancel(const struct crowd *crowd)
{
	for (size_t i = 1; i <= crowd->size; i++)
		require(twheel_cancel(crowd->wheel, i * crowd->stride) == 1);
}

void crowd_take(const struct crowd *crowd)
{
	struct twheel_event events[BATCH];
	size_t taken = 0;

	while (taken < crowd->size)
		taken += must(twheel_wait(crowd->wheel, events, BATCH, TWHEEL_FOREVER));
	require(taken == crowd->size);
}
