// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "drain.h"
#include "ops.h"
#include "timer.h"

#define TW_KEEPS_PERIOD		(TWHEEL_MOVE | TWHEEL_RENEW)
#define TW_MATCHES		(TWHEEL_IF_DEADLINE | TWHEEL_IF_TOKEN)
#define TW_CANCEL_FLAGS		(TWHEEL_IF_PENDING | TWHEEL_IF_NOT_DUE | TW_MATCHES)
#define TW_NEEDS_PENDING	(TW_CANCEL_FLAGS | TW_KEEPS_PERIOD)
#define TW_CONDITIONS		(TW_NEEDS_PENDING | TWHEEL_IF_ABSENT | TWHEEL_IF_EARLIER)
#define TW_ADD_FLAGS		(TW_CONDITIONS | TWHEEL_ABSOLUTE | TWHEEL_LEASE)

static bool tw_op_valid(const struct twheel_op *op)
{
	unsigned int flags = op->flags;

	if ((op->if_deadline && !(flags & TW_MATCHES)) || (flags & TW_MATCHES) == TW_MATCHES)
		return false;
	if (op->opcode == TWHEEL_OP_CANCEL)
		return !op->time_ns && !op->period_ns && !(flags & ~TW_CANCEL_FLAGS);
	if (op->opcode != TWHEEL_OP_ADD || flags & ~TW_ADD_FLAGS || op->period_ns < 0)
		return false;
	if (flags & TWHEEL_IF_ABSENT && (flags & TW_CONDITIONS) != TWHEEL_IF_ABSENT)
		return false;
	if (flags & TW_KEEPS_PERIOD)
		return (flags & TW_KEEPS_PERIOD) != TW_KEEPS_PERIOD && !op->period_ns &&
		       !(flags & TWHEEL_LEASE);
	return op->period_ns || !(flags & TWHEEL_LEASE);
}

/* Is @time the deadline of one of this arming's events? */
static bool tw_was_delivered(struct tw_ref ref, s64 time)
{
	const struct tw_repeat *repeat;

	if (!(ref.timer->tag & TW_REPEATS))
		return false;
	repeat = tw_repeat_of(ref);
	return repeat->attempts && time >= repeat->earliest_read && time <= repeat->latest_read;
}

/* Test @op's conditions, for a new @deadline, against a timer that is pending for @old. */
static int tw_conditions_error(const struct tw_engine *engine, struct tw_ref ref, s64 old,
			       const struct twheel_op *op, s64 deadline, s64 offset)
{
	s64 expected = tw_time_to_host(op->if_deadline, offset);
	u32 tag = ref.timer->tag;

	if (op->flags & TWHEEL_IF_ABSENT)
		return -EEXIST;
	if (op->flags & TWHEEL_IF_DEADLINE && expected != old && !tw_was_delivered(ref, expected))
		return -ESTALE;
	if (op->flags & TWHEEL_IF_TOKEN &&
	    (!(tag & TW_REPEATS) || op->if_deadline != tw_repeat_of(ref)->token))
		return -ESTALE;
	if (op->flags & TWHEEL_RENEW && !(tag & TW_LEASE))
		return -EINVAL;
	if (op->flags & TWHEEL_RENEW && !tw_repeat_of(ref)->attempts)
		return -ESTALE;
	if (op->flags & TWHEEL_IF_NOT_DUE && old <= engine->now)
		return -ETIME;
	if (op->flags & TWHEEL_IF_EARLIER && deadline >= old)
		return -EALREADY;
	return 0;
}

/*
 * Close a timer's cell and withdraw its unread event, if @op's conditions hold. Returns
 * whether it was pending, or the error of a condition, having left it as it was.
 */
static inline int tw_timer_withdraw(struct tw_engine *engine, struct tw_ref ref,
				    const struct twheel_op *op, s64 deadline, s64 offset)
{
	const struct tw_timer *timer = ref.timer;
	bool open = tw_timer_is_open(engine, ref), pending = timer->tag;
	s64 old = timer->deadline;
	u64 word = TW_CELL_CLOSED;
	int err = 0;

	if (open) {
		word = tw_cell_close(ref.cell);
		pending = tw_word_is_armed(word);
		old = tw_word_deadline(word);
	}
	if (unlikely(op->flags & TW_CONDITIONS)) {
		if (pending)
			err = tw_conditions_error(engine, ref, old, op, deadline, offset);
		else if (op->flags & TW_NEEDS_PENDING)
			err = -ENOENT;
		if (err && open)
			tw_cell_set(ref.cell, word);
		if (err)
			return err;
	}
	if ((timer->tag & TW_PLACE) == TW_READY)
		engine->ready_count--;
	return pending;
}

/* Is there room for one more entry, besides those that the log may bring? */
static bool tw_reserve_entry(struct tw_engine *engine, bool replacing)
{
	struct tw_chunk_pool *pool = &engine->wheel.pool;
	u32 needed = replacing ? engine->entries : tw_engine_entries_needed(engine) + 1;

	needed += engine->short_of_memory ? engine->log.offered : engine->log.window;
	while (unlikely(needed >= pool->capacity))
		if (!tw_chunk_pool_grow(pool, &engine->pages))
			return false;
	return true;
}

/* Get all the memory that an add needs, so that it cannot fail once it has begun. */
static int tw_add_prepare(struct tw_engine *engine, const struct twheel_op *op,
			  struct tw_lookup *found)
{
	bool pending = found->ref.timer->tag != TW_VACANT;
	struct tw_repeat **repeats;

	if (!pending && op->flags & TW_NEEDS_PENDING)
		return -ENOENT;
	if (!pending && engine->timers >= engine->max_timers)
		return -ENOSPC;
	if (!tw_reserve_entry(engine, pending))
		return -EAGAIN;
	if (!found->has_timer && !tw_store_prepare(&engine->store, op->key, found, &engine->pages))
		return -EAGAIN;
	if (likely(!op->period_ns))
		return 0;
	repeats = tw_repeat_page_of(found->ref);
	if (!*repeats)
		*repeats = tw_page_get(&engine->pages, TW_PRIVATE);
	return *repeats ? 0 : -EAGAIN;
}

/* Set up the period or lease that @op gives a timer. Returns its TW_REPEATS bits. */
static u32 tw_add_repeat(struct tw_engine *engine, struct tw_ref ref, const struct twheel_op *op)
{
	u32 repeats = ref.timer->tag & TW_REPEATS;
	struct tw_repeat *repeat;

	if (op->period_ns)
		repeats = op->flags & TWHEEL_LEASE ? TW_LEASE : TW_PERIODIC;
	if (!repeats || op->flags & TWHEEL_RENEW)
		return repeats;

	if (!++engine->token)
		engine->token++;
	repeat = tw_repeat_of(ref);
	*repeat = (struct tw_repeat){
		.period = op->period_ns ?: repeat->period,
		.token = engine->token,
	};
	return repeats;
}

static void tw_add_overdue(struct tw_engine *engine, struct tw_ref ref, s64 deadline, u32 repeats)
{
	ref.timer->deadline = deadline;
	tw_queue_push(&engine->wheel.pool, &engine->ready,
		      tw_timer_retag(engine, ref, TW_READY | repeats));
	engine->entries++;
	engine->ready_count++;
	engine->expiries++;
	tw_timer_trace_expiry(engine, ref);
}

static int tw_add(struct tw_engine *engine, const struct twheel_op *op, s64 offset)
{
	bool absolute = op->flags & TWHEEL_ABSOLUTE;
	s64 deadline = tw_deadline(op->time_ns, absolute ? -offset : engine->now);
	bool overdue = deadline <= (absolute ? tw_engine_last_tick_ns(engine) : engine->now);
	struct tw_lookup found = tw_store_find(&engine->store, op->key);
	u32 repeats = 0;
	int result;

	/* It goes behind all that is due, so that has to expire first. */
	if (unlikely(overdue && tw_engine_behind(engine)))
		return -EAGAIN;
	result = tw_add_prepare(engine, op, &found);
	if (result)
		return result;
	result = tw_timer_withdraw(engine, found.ref, op, deadline, offset);
	if (result < 0)
		return result;

	if (found.ref.timer->tag == TW_VACANT) {
		engine->timers++;
		if (tw_id_is_pooled(found.ref.id))
			tw_store_insert(&engine->store, op->key, &found);
	}
	/* A writer may have read this cell for an earlier timer, or for another large key. */
	if (engine->store.has_cells)
		tw_cell_stamp_closed(found.ref.cell, ++engine->store.stamp);
	if (unlikely(op->period_ns || op->flags & TW_KEEPS_PERIOD))
		repeats = tw_add_repeat(engine, found.ref, op);

	trace_twheel_add(engine->id, op->key, deadline, op->period_ns);
	if (unlikely(overdue))
		tw_add_overdue(engine, found.ref, deadline, repeats);
	else
		tw_timer_arm(engine, found.ref, deadline, repeats);
	return result;
}

static int tw_cancel(struct tw_engine *engine, const struct twheel_op *op, s64 offset)
{
	struct tw_lookup found = tw_store_find(&engine->store, op->key);
	int result;

	if (found.ref.timer->tag == TW_VACANT)
		return op->flags & TW_NEEDS_PENDING ? -ENOENT : 0;
	result = tw_timer_withdraw(engine, found.ref, op, 0, offset);
	if (result < 0)
		return result;
	trace_twheel_cancel(engine->id, op->key);
	tw_timer_end(engine, found.ref);
	return result;
}

static int tw_apply_op(struct tw_engine *engine, const struct twheel_op *op, s64 offset)
{
	bool plain_add = op->opcode == TWHEEL_OP_ADD && !(op->flags & ~TWHEEL_ABSOLUTE) &&
			 !(op->period_ns | op->if_deadline);

	if (unlikely(!plain_add && !tw_op_valid(op)))
		return -EINVAL;
	return op->opcode == TWHEEL_OP_ADD ? tw_add(engine, op, offset) :
					     tw_cancel(engine, op, offset);
}

/**
 * tw_engine_apply() - carry out operations in order, and set their results
 * @engine: With its log drained and a fresh time.
 * @ops: Unchecked.
 * @count: How many.
 * @offset: The caller's time less the host's.
 *
 * Return: How many were done. If that is fewer than @count, the next needs the page that
 * the engine wants or, if it wants none, for the engine to catch up.
 */
unsigned int tw_engine_apply(struct tw_engine *engine, struct twheel_op *ops, unsigned int count,
			     s64 offset)
{
	struct twheel_op *op;

	if (count > 1 && ops->key >= engine->store.direct_keys)
		tw_index_prefetch(&engine->store.index, &ops->key, sizeof(*ops), count);
	for (op = ops; op < ops + count; op++) {
		int result = tw_apply_op(engine, op, offset);

		if (unlikely(result == -EAGAIN))
			break;
		op->result = result;
	}
	tw_drain_offer(engine);
	tw_engine_show_index(engine);
	return op - ops;
}

/* End a block's timers, or some, from a zero @number. Returns true when there are no more. */
bool tw_engine_clear(struct tw_engine *engine, u32 *number)
{
	static const struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL };
	struct tw_block *block = tw_store_next_block(&engine->store, number);
	u32 large_keys = engine->store.index.count;

	if (!block)
		return *number >= TW_BLOCKS_END;
	for (u32 i = 0; i < TW_BLOCK_TIMERS; i++) {
		struct tw_ref ref = tw_ref_in(block, *number * TW_BLOCK_TIMERS + i);

		if (ref.timer->tag == TW_VACANT)
			continue;
		tw_timer_withdraw(engine, ref, &cancel, 0, 0);
		tw_timer_end(engine, ref);
		if (large_keys - engine->store.index.count == TW_POOLED_ENDS)
			return false;
	}
	return ++*number >= TW_BLOCKS_END;
}
