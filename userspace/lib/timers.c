// SPDX-License-Identifier: MIT
/* Adding and cancelling: through the cell if it can be done, else by ioctl. */

#include "cell.h"

/* Out of line, so that the callers' way through a cell needs no stack frame. */
static noinline int tw_ioctl_add(struct twheel *wheel, u64 key, s64 time, s64 period, u16 flags)
{
	struct twheel_op op = {
		.opcode = TWHEEL_OP_ADD,
		.key = key,
		.time_ns = time,
		.period_ns = period,
		.flags = flags,
	};

	return tw_call(wheel, TWHEEL_IOC_ADD, &op);
}

static noinline int tw_ioctl_cancel(struct twheel *wheel, u64 key)
{
	struct twheel_op op = { .opcode = TWHEEL_OP_CANCEL, .key = key };

	return tw_call(wheel, TWHEEL_IOC_CANCEL, &op);
}

int twheel_add(struct twheel *wheel, uint64_t key, int64_t delay_ns)
{
	int result = tw_cell_add(wheel, key, delay_ns, TWHEEL_CELL_OPEN);

	return result != TW_ASK_ENGINE ? result : tw_ioctl_add(wheel, key, delay_ns, 0, 0);
}

static noinline int tw_add_at_anyhow(struct twheel *wheel, u64 key, s64 deadline)
{
	int result = tw_cell_add_at(wheel, key, deadline, TWHEEL_CELL_OPEN);

	return result != TW_ASK_ENGINE ? result :
					 tw_ioctl_add(wheel, key, deadline, 0, TWHEEL_ABSOLUTE);
}

int twheel_add_at(struct twheel *wheel, uint64_t key, int64_t deadline_ns)
{
	int result = tw_cell_rearm(wheel, key, deadline_ns, TWHEEL_CELL_OPEN, true);

	return likely(result != TW_ASK_ENGINE) ? result : tw_add_at_anyhow(wheel, key, deadline_ns);
}

int twheel_add_periodic(struct twheel *wheel, uint64_t key, int64_t delay_ns, int64_t period_ns)
{
	/* To the ioctl a period of zero means one-shot; it refuses a negative one. */
	return tw_ioctl_add(wheel, key, delay_ns, period_ns ?: -1, 0);
}

int twheel_add_lease(struct twheel *wheel, uint64_t key, int64_t delay_ns, int64_t lease_ns)
{
	return tw_ioctl_add(wheel, key, delay_ns, lease_ns, TWHEEL_LEASE);
}

int twheel_cancel(struct twheel *wheel, uint64_t key)
{
	int result = tw_cell_cancel(wheel, key);

	return likely(result != TW_ASK_ENGINE) ? result : tw_ioctl_cancel(wheel, key);
}

int twheel_acknowledge(struct twheel *wheel, const struct twheel_event *event)
{
	struct twheel_op op = {
		.opcode = TWHEEL_OP_CANCEL,
		.key = event->key,
		.flags = TWHEEL_IF_DEADLINE,
		.if_deadline = event->deadline,
	};

	return tw_call(wheel, TWHEEL_IOC_CANCEL, &op);
}

/* Whatever is unusual or malformed is for the engine to judge. */
static __always_inline int tw_cell_apply(const struct twheel *wheel, const struct twheel_op *op)
{
	unsigned int needs;

	if (op->period_ns | op->if_deadline)
		return TW_ASK_ENGINE;
	if (likely(op->opcode == TWHEEL_OP_ADD && op->flags == TWHEEL_ABSOLUTE))
		return tw_cell_add_at(wheel, op->key, op->time_ns, TWHEEL_CELL_OPEN);
	if (op->opcode == TWHEEL_OP_CANCEL && !op->flags && !op->time_ns)
		return tw_cell_cancel(wheel, op->key);
	if (op->opcode != TWHEEL_OP_ADD || op->flags & ~(TWHEEL_ABSOLUTE | TWHEEL_IF_PENDING))
		return TW_ASK_ENGINE;
	needs = op->flags & TWHEEL_IF_PENDING ? TW_CELL_FLAGS : TWHEEL_CELL_OPEN;
	if (op->flags & TWHEEL_ABSOLUTE)
		return tw_cell_add_at(wheel, op->key, op->time_ns, needs);
	return tw_cell_add(wheel, op->key, op->time_ns, needs);
}

int twheel_apply(struct twheel *wheel, const struct twheel_op *op)
{
	int result = tw_cell_apply(wheel, op);
	struct twheel_op copy;

	if (result != TW_ASK_ENGINE)
		return result;
	copy = *op;
	return tw_call(wheel, op->opcode == TWHEEL_OP_ADD ? TWHEEL_IOC_ADD : TWHEEL_IOC_CANCEL,
		       &copy);
}

int twheel_submit(struct twheel *wheel, struct twheel_op *ops, size_t count)
{
	struct twheel_op *op, *end = ops + tw_count(count);
	struct twheel_batch_args rest;
	int done, result;

	/* From the first that needs the engine, all go there, to keep their order. */
	for (op = ops; op < end && (result = tw_cell_apply(wheel, op)) != TW_ASK_ENGINE; op++)
		op->result = result;
	done = op - ops;
	if (op == end && !wheel->orphaned)
		return done;

	rest = (struct twheel_batch_args){ .ops = (uintptr_t)op, .count = end - op };
	result = tw_call(wheel, TWHEEL_IOC_BATCH, &rest);
	return result < 0 ? done ?: result : done + result;
}
