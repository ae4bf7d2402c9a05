// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Adding and cancelling. */

#include "timer.h"

#define TW_NEEDS_PENDING	(TWHEEL_IF_PENDING | TWHEEL_IF_DEADLINE)
#define TW_CONDITIONS		(TW_NEEDS_PENDING | TWHEEL_IF_ABSENT | TWHEEL_IF_EARLIER)

static bool tw_op_valid(const struct twheel_op *op)
{
	unsigned int conditions = op->flags & TW_CONDITIONS;

	if (op->if_deadline && !(op->flags & TWHEEL_IF_DEADLINE))
		return false;
	if (op->opcode == TWHEEL_OP_CANCEL)
		return !op->time_ns && !op->period_ns && !(op->flags & ~TW_NEEDS_PENDING);

	return op->opcode == TWHEEL_OP_ADD &&
	       !(op->flags & ~(TWHEEL_ABSOLUTE | TWHEEL_LEASE | TW_CONDITIONS)) &&
	       op->period_ns >= (op->flags & TWHEEL_LEASE ? 1 : 0) &&
	       (!(conditions & TWHEEL_IF_ABSENT) || conditions == TWHEEL_IF_ABSENT);
}

static bool tw_deadline_matches(const struct tw_engine *engine, const struct tw_timer *timer,
				s64 deadline)
{
	return deadline == timer->deadline ||
	       (timer->entry.state & TW_REPEATS &&
		deadline == tw_timer_repeat(&engine->store, timer)->last_read);
}

/* Test @op's conditions, for a new @deadline, against a closed timer that is pending. */
static int tw_conditions_error(const struct tw_engine *engine, const struct tw_timer *timer,
			       const struct twheel_op *op, s64 deadline, s64 offset)
{
	if (op->flags & TWHEEL_IF_ABSENT)
		return -EEXIST;
	if (op->flags & TWHEEL_IF_DEADLINE &&
	    !tw_deadline_matches(engine, timer, tw_time_to_host(op->if_deadline, offset)))
		return -ESTALE;
	if (op->flags & TWHEEL_IF_EARLIER && deadline >= timer->deadline)
		return -EALREADY;
	return 0;
}

/*
 * Close a timer for an operation that has conditions. Returns whether it is
 * pending, or the error of a condition, having left the timer in its place.
 */
static noinline int tw_timer_close_if(struct tw_engine *engine, struct tw_timer *timer,
				      const struct twheel_op *op, s64 deadline, s64 offset)
{
	bool was_open = timer->entry.state & TW_OPEN;
	int err;

	if (!tw_timer_close(timer)) {
		if (!(op->flags & TW_NEEDS_PENDING))
			return 0;
		if (was_open) {
			tw_timer_unlink(engine, timer);
			tw_timer_release(engine, timer, NULL);
		}
		return -ENOENT;
	}

	err = tw_conditions_error(engine, timer, op, deadline, offset);
	if (err && was_open) {
		timer->entry.state |= TW_OPEN;
		tw_cell_open(tw_timer_cell(timer), timer->deadline);
	}
	return err ?: 1;
}

/* An overdue timer goes behind all that is due, even what has not been expired yet. */
static noinline void tw_timer_file_overdue(struct tw_engine *engine, struct tw_timer *timer)
{
	if (tw_engine_behind(engine)) {
		tw_wheel_insert(&engine->wheel, &timer->entry, engine->wheel.now);
		timer->entry.state |= TW_FILED;
	} else {
		tw_timer_expire(engine, timer);
	}
	if (tw_timer_has_cell(&engine->store, timer))
		tw_cell_set(tw_timer_cell(timer), true);
}

/* The timer for an add that is not plain, or an ERR_PTR(). */
static noinline struct tw_timer *tw_add_find(struct tw_engine *engine, const struct twheel_op *op)
{
	struct tw_store *store = &engine->store;
	struct tw_map_node **link;
	struct tw_timer *timer;

	/* Spend no memory on an add that is going to be refused. */
	if (op->flags & TW_NEEDS_PENDING || engine->timers == engine->max_timers) {
		timer = tw_store_find(store, op->key, &link);
		if (!timer || !(timer->entry.state & TW_PENDING))
			return ERR_PTR(op->flags & TW_NEEDS_PENDING ? -ENOENT : -ENOSPC);
	}
	if (op->period_ns && !tw_store_reserve_repeat(store, op->key))
		return ERR_PTR(-EAGAIN);
	return tw_store_get(store, op->key);
}

/* @plain says that @op is valid, one-shot and unconditional, and that there is room. */
static __always_inline int tw_add(struct tw_engine *engine, const struct twheel_op *op, s64 offset,
				  bool plain)
{
	bool absolute = op->flags & TWHEEL_ABSOLUTE;
	s64 deadline = tw_deadline(op->time_ns, absolute ? -offset : engine->now);
	struct tw_timer *timer;
	int result;

	timer = plain ? tw_store_get(&engine->store, op->key) : tw_add_find(engine, op);
	if (IS_ERR(timer))
		return PTR_ERR(timer);
	result = plain ? tw_timer_close(timer) :
			 tw_timer_close_if(engine, timer, op, deadline, offset);
	if (result < 0)
		return result;

	if (timer->entry.state & TW_PENDING) {
		tw_timer_unlink(engine, timer);
		timer->entry.state &= ~TW_REPEATS;
	} else {
		engine->timers++;
	}
	timer->deadline = deadline;
	if (!plain && op->period_ns) {
		timer->entry.state |= op->flags & TWHEEL_LEASE ? TW_LEASE : TW_PERIODIC;
		*tw_timer_repeat(&engine->store, timer) = (struct tw_repeat){
			.period = op->period_ns,
			.last_read = deadline,
		};
	}

	trace_twheel_add(engine->id, op->key, deadline, op->period_ns);
	if (unlikely(deadline <= (absolute ? tw_engine_last_tick_ns(engine) : engine->now)))
		tw_timer_file_overdue(engine, timer);
	else
		tw_timer_file(engine, timer);
	return result;
}

static __always_inline int tw_cancel(struct tw_engine *engine, const struct twheel_op *op,
				     s64 offset, bool plain)
{
	struct tw_map_node **link;
	struct tw_timer *timer;
	int result;

	timer = tw_store_find(&engine->store, op->key, &link);
	if (!timer || !(timer->entry.state & TW_PENDING))
		return op->flags & TW_NEEDS_PENDING ? -ENOENT : 0;
	result = plain ? tw_timer_close(timer) : tw_timer_close_if(engine, timer, op, 0, offset);
	if (result < 0)
		return result;

	trace_twheel_cancel(engine->id, op->key);
	tw_timer_unlink(engine, timer);
	tw_timer_release(engine, timer, link);
	return result;
}

static noinline int tw_apply_any(struct tw_engine *engine, const struct twheel_op *op, s64 offset)
{
	if (!tw_op_valid(op))
		return -EINVAL;
	if (op->opcode == TWHEEL_OP_ADD)
		return tw_add(engine, op, offset, false);
	return tw_cancel(engine, op, offset, false);
}

/* Most operations are plain, and get a copy of the code with the rest compiled out. */
static __always_inline int tw_apply(struct tw_engine *engine, const struct twheel_op *op,
				    s64 offset)
{
	if (likely(!(op->period_ns | op->if_deadline))) {
		if (op->opcode == TWHEEL_OP_ADD && !(op->flags & ~TWHEEL_ABSOLUTE) &&
		    engine->timers != engine->max_timers)
			return tw_add(engine, op, offset, true);
		if (op->opcode == TWHEEL_OP_CANCEL && !op->flags && !op->time_ns)
			return tw_cancel(engine, op, offset, true);
	}
	return tw_apply_any(engine, op, offset);
}

/**
 * tw_engine_apply() - carry out operations in order, and set their results
 * @engine: With a fresh time, if any of them is an add.
 * @ops: Unchecked.
 * @count: How many.
 * @offset: The caller's time less the host's.
 *
 * Return: How many were done. Fewer than @count means that the next needs a page.
 */
unsigned int tw_engine_apply(struct tw_engine *engine, struct twheel_op *ops, unsigned int count,
			     s64 offset)
{
	struct twheel_op *op;

	for (op = ops; op < ops + count; op++) {
		int result = tw_apply(engine, op, offset);

		if (unlikely(result == -EAGAIN))
			break;
		op->result = result;
	}
	return op - ops;
}
