// SPDX-License-Identifier: MIT

#include "cell.h"
#include "timers.h"

/* How many operations ahead twheel_submit() starts to fetch cells. */
#define TW_PREFETCH_AHEAD	8

/* The pool takes much address space, so it is mapped only once the wheel has a large key. */
static void tw_map_pool_if_used(struct twheel *wheel)
{
	if (likely(READ_ONCE(wheel->pool_tried)) || !TW_HAVE_PAIR_SWAP || !wheel->cell_keys ||
	    !READ_ONCE(wheel->log->buckets))
		return;
	if (!__atomic_exchange_n(&wheel->pool_tried, true, __ATOMIC_RELAXED) &&
	    wheel->backend->map_pool(wheel))
		__atomic_store_n(&wheel->pool_size, TWHEEL_POOL_SIZE, __ATOMIC_RELEASE);
}

static int tw_engine_do(struct twheel *wheel, struct twheel_op *op)
{
	int result = tw_change(wheel, apply, op);

	tw_map_pool_if_used(wheel);
	return result;
}

/* Out of line, so that the callers' way through a cell needs no stack frame. */
noinline int tw_engine_add(struct twheel *wheel, u64 key, s64 time, s64 period, u16 flags)
{
	struct twheel_op op = {
		.opcode = TWHEEL_OP_ADD,
		.key = key,
		.time_ns = time,
		.period_ns = period,
		.flags = flags,
	};

	return tw_engine_do(wheel, &op);
}

static noinline int tw_engine_cancel(struct twheel *wheel, u64 key)
{
	struct twheel_op op = { .opcode = TWHEEL_OP_CANCEL, .key = key };

	return tw_engine_do(wheel, &op);
}

static noinline int tw_cell_add_slow(const struct twheel *wheel, u64 key, s64 deadline,
				     enum tw_add_mode mode)
{
	return tw_cell_add_general(wheel, key, deadline, mode);
}

static noinline int tw_add_at_slow(struct twheel *wheel, u64 key, s64 deadline)
{
	int result = tw_cell_add_slow(wheel, key, deadline, TW_ADD_PLAIN);

	return result >= 0 ? result : tw_engine_add(wheel, key, deadline, 0, TWHEEL_ABSOLUTE);
}

static noinline int tw_add_at_earlier(struct twheel *wheel, u64 key, s64 deadline)
{
	int result = tw_small_bring_forward(wheel, key, deadline);

	return likely(result >= 0) ? result : tw_add_at_slow(wheel, key, deadline);
}

static noinline int tw_add_at_large(struct twheel *wheel, u64 key, s64 deadline)
{
	int result = tw_large_postpone(wheel, key, deadline);

	if (likely(result >= 0))
		return result;
	if (result == TW_RETRY)
		return tw_add_at_slow(wheel, key, deadline);
	return tw_engine_add(wheel, key, deadline, 0, TWHEEL_ABSOLUTE);
}

int twheel_add_at(struct twheel *wheel, uint64_t key, int64_t deadline_ns)
{
	int result;

	if (unlikely(key >= wheel->cell_keys))
		return tw_add_at_large(wheel, key, deadline_ns);
	result = tw_small_postpone(wheel, key, deadline_ns);
	if (likely(result >= 0))
		return result;
	if (result == TW_RETRY)
		return tw_add_at_earlier(wheel, key, deadline_ns);
	return tw_add_at_slow(wheel, key, deadline_ns);
}

/*
 * Turn a delay into a deadline, if cells could take it. A delay of zero or less is due
 * at once, whereas a deadline of now waits for the next tick.
 */
static inline bool tw_resolve_delay(const struct twheel *wheel, s64 *time)
{
	if (unlikely(!wheel->cell_keys || *time <= 0 || *time >= TWHEEL_TIME_MAX))
		return false;
	*time = (u64)*time + tw_now(wheel);
	return true;
}

int twheel_add(struct twheel *wheel, uint64_t key, int64_t delay_ns)
{
	s64 time = delay_ns;

	if (tw_resolve_delay(wheel, &time))
		return twheel_add_at(wheel, key, time);
	return tw_engine_add(wheel, key, delay_ns, 0, 0);
}

/* As twheel_add() or, with TWHEEL_ABSOLUTE in @flags, twheel_add_at(). */
int tw_add_as(struct twheel *wheel, u64 key, s64 time, u16 flags, enum tw_add_mode mode)
{
	int result = TW_ASK_ENGINE;
	s64 deadline = time;

	if (flags & TWHEEL_ABSOLUTE || tw_resolve_delay(wheel, &deadline))
		result = tw_cell_add_slow(wheel, key, deadline, mode);
	return result >= 0 ? result : tw_engine_add(wheel, key, time, 0, flags);
}

int twheel_add_periodic(struct twheel *wheel, uint64_t key, int64_t delay_ns, int64_t period_ns)
{
	/* To the engine a period of zero means one-shot; it refuses a negative one. */
	return tw_engine_add(wheel, key, delay_ns, period_ns ?: -1, 0);
}

int twheel_add_lease(struct twheel *wheel, uint64_t key, int64_t delay_ns, int64_t lease_ns)
{
	return tw_engine_add(wheel, key, delay_ns, lease_ns, TWHEEL_LEASE);
}

int twheel_move(struct twheel *wheel, uint64_t key, int64_t delay_ns)
{
	return tw_engine_add(wheel, key, delay_ns, 0, TWHEEL_MOVE);
}

static noinline int tw_cancel_large(struct twheel *wheel, u64 key)
{
	int result = tw_large_cancel(wheel, key);

	return likely(result != TW_ASK_ENGINE) ? result : tw_engine_cancel(wheel, key);
}

int twheel_cancel(struct twheel *wheel, uint64_t key)
{
	int result;

	if (unlikely(key >= wheel->cell_keys))
		return tw_cancel_large(wheel, key);
	result = tw_cell_cancel(wheel, key);
	return likely(result != TW_ASK_ENGINE) ? result : tw_engine_cancel(wheel, key);
}

int twheel_clear(struct twheel *wheel)
{
	return tw_change(wheel, clear);
}

/* An event that has no attempt was made up by the caller, or came from an older module. */
static struct twheel_op tw_op_for_event(const struct twheel_event *event, u16 opcode)
{
	return (struct twheel_op){
		.opcode = opcode,
		.key = event->key,
		.flags = event->attempt ? TWHEEL_IF_TOKEN : TWHEEL_IF_DEADLINE,
		.if_deadline = event->attempt ? event->token : event->deadline,
	};
}

int twheel_acknowledge(struct twheel *wheel, const struct twheel_event *event)
{
	struct twheel_op op = tw_op_for_event(event, TWHEEL_OP_CANCEL);

	return tw_engine_do(wheel, &op);
}

int twheel_renew(struct twheel *wheel, const struct twheel_event *event, int64_t lease_ns)
{
	struct twheel_op op = tw_op_for_event(event, TWHEEL_OP_ADD);

	if (lease_ns <= 0 || (event->attempt && !(event->flags & TWHEEL_EVENT_LEASE)))
		return -EINVAL;
	op.flags |= TWHEEL_RENEW;
	op.time_ns = lease_ns;
	return tw_engine_do(wheel, &op);
}

/* Whatever is unusual or malformed is for the engine to judge. */
static noinline int tw_cell_apply_slow(const struct twheel *wheel, const struct twheel_op *op)
{
	s64 time = op->time_ns;

	if (op->opcode != TWHEEL_OP_ADD || op->flags & ~(TWHEEL_ABSOLUTE | TWHEEL_IF_PENDING) ||
	    (!(op->flags & TWHEEL_ABSOLUTE) && !tw_resolve_delay(wheel, &time)))
		return TW_ASK_ENGINE;
	return tw_cell_add_slow(wheel, op->key, time,
				op->flags & TWHEEL_IF_PENDING ? TW_ADD_IF_PENDING : TW_ADD_PLAIN);
}

static __always_inline int tw_cell_apply(const struct twheel *wheel, const struct twheel_op *op)
{
	bool small = op->key < wheel->cell_keys;
	int result = TW_ASK_ENGINE;

	if (op->period_ns | op->if_deadline)
		return TW_ASK_ENGINE;
	if (likely(op->opcode == TWHEEL_OP_ADD && op->flags == TWHEEL_ABSOLUTE))
		result = small ? tw_cell_add_at(wheel, op->key, op->time_ns) :
				 tw_large_postpone(wheel, op->key, op->time_ns);
	else if (op->opcode == TWHEEL_OP_CANCEL && !op->flags && !op->time_ns)
		return small ? tw_cell_cancel(wheel, op->key) : tw_large_cancel(wheel, op->key);
	return likely(result >= 0) ? result : tw_cell_apply_slow(wheel, op);
}

int twheel_apply(struct twheel *wheel, const struct twheel_op *op)
{
	int result = tw_cell_apply(wheel, op);
	struct twheel_op copy;

	if (result != TW_ASK_ENGINE)
		return result;
	copy = *op;
	return tw_engine_do(wheel, &copy);
}

/* A large key takes two steps: its bucket, and half way there the root's node and cell. */
static noinline void tw_prefetch_large(const struct twheel *wheel, const struct twheel_op *op)
{
	const u32 *bucket;
	u32 number;
	u64 hash;

	prefetch(tw_large_bucket(wheel, op[TW_PREFETCH_AHEAD].key, &hash));
	bucket = tw_large_bucket(wheel, op[TW_PREFETCH_AHEAD / 2].key, &hash);
	number = bucket ? READ_ONCE(*bucket) : 0;
	if (number) {
		prefetch(tw_large_node(wheel, number));
		prefetch(tw_large_cell(wheel, number));
	}
}

/* Carry out operations through their cells. Returns the first that needs the engine. */
static struct twheel_op *tw_submit_to_cells(const struct twheel *wheel, struct twheel_op *op,
					    const struct twheel_op *end)
{
	bool large_index = wheel->log && READ_ONCE(wheel->log->buckets) >= TW_CACHED_BUCKETS;

	for (; op < end; op++) {
		int result;

		/* A swap waits for its cell, so else each cache miss would follow the last. */
		if (end - op > TW_PREFETCH_AHEAD) {
			if (op[TW_PREFETCH_AHEAD].key < wheel->cell_keys)
				prefetch(&wheel->cells[op[TW_PREFETCH_AHEAD].key]);
			else if (large_index)
				tw_prefetch_large(wheel, op);
		}
		result = tw_cell_apply(wheel, op);
		if (result == TW_ASK_ENGINE)
			break;
		op->result = result;
	}
	return op;
}

/*
 * A small key most likely needs the engine because the log is full, and after one call
 * the cells work again. If that happens twice within a log's length, or the key is large,
 * the rest are likely to need the engine too, and go there together.
 */
int twheel_submit(struct twheel *wheel, struct twheel_op *ops, size_t count)
{
	struct twheel_op *op = ops, *end = ops + tw_count(count);
	ptrdiff_t next_single = 0;

	if (unlikely(wheel->refusal))
		return wheel->refusal;
	while ((op = tw_submit_to_cells(wheel, op, end)) < end) {
		bool single = op->key < wheel->cell_keys && op - ops >= next_single;
		u32 wanted = single ? 1 : end - op;
		int done = wheel->backend->submit(wheel, op, wanted);

		tw_map_pool_if_used(wheel);
		if (done < 0)
			return op > ops ? op - ops : done;
		op += done;
		if ((u32)done < wanted)
			break;
		next_single = op - ops + TWHEEL_LOG_SLOTS;
	}
	return op - ops;
}
