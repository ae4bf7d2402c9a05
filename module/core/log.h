/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The engine's side of the log: the ring in which writers name the cells whose
 * deadlines they are about to lower.
 *
 * The page is hostile input, so the engine keeps its own head and horizon. It offers a
 * slot only when it has room for one more entry in the wheel, so draining the log never
 * needs memory.
 */
#ifndef TW_LOG_H
#define TW_LOG_H

#include "env.h"

#define TW_LOG_FIRST_WINDOW	8u
#define TW_LOG_CLOSED		TWHEEL_NEVER

/**
 * struct tw_log - the engine's own state of the log
 * @shared: The page, or NULL if the wheel has no cells.
 * @head: The first position that has not been drained.
 * @horizon: The log must be closed and drained before the clock reaches this tick's time.
 *	Writers see the earliest deadline that rounds up to it. Or TW_LOG_CLOSED.
 * @offered: How many positions from @head on writers may fill.
 * @window: How many should be offered. It grows when writers use them all, so that a
 *	quiet wheel does not hold memory for a full log.
 */
struct tw_log {
	struct twheel_log *shared;
	u64 head;
	s64 horizon;
	u32 offered;
	u32 window;
};

static inline atomic64_t *tw_log_slot(struct twheel_log *shared, u64 position)
{
	return (atomic64_t *)&shared->slots[position % TWHEEL_LOG_SLOTS];
}

/* A slot that holds anything else counts as filled, so one that was spoilt is used up. */
static inline u64 tw_log_offer_of(u64 position)
{
	return position << TWHEEL_LOG_POSITION_SHIFT;
}

static inline bool tw_log_has_entry(const struct tw_log *log)
{
	u64 head = log->head;

	return log->offered &&
	       (u64)atomic64_read(tw_log_slot(log->shared, head)) != tw_log_offer_of(head);
}

/* The cell that a slot names. It is below 2^27, but need not exist. */
static inline u32 tw_log_cell(u64 slot)
{
	return (slot & ((1U << TWHEEL_LOG_POSITION_SHIFT) - 1)) >> TWHEEL_LOG_CELL_SHIFT;
}

/*
 * A writer appends, then reads the horizon. The engine closes the horizon, then drains.
 * With a full barrier between the two steps on each side, either the writer sees that
 * the horizon is closed or the drain sees the entry.
 */
static inline void tw_log_close(struct tw_log *log)
{
	if (log->horizon == TW_LOG_CLOSED)
		return;
	log->horizon = TW_LOG_CLOSED;
	atomic64_set((atomic64_t *)&log->shared->horizon, TW_LOG_CLOSED);
	smp_mb(); /* see above */
}

/* A writer that was killed or delayed leaves the hint behind. */
static inline void tw_log_mend_tail(struct tw_log *log)
{
	atomic64_t *tail = (atomic64_t *)&log->shared->tail;

	if (atomic64_read(tail) - log->head > log->offered)
		atomic64_set(tail, log->head);
}

void tw_log_init(struct tw_log *log, struct twheel_log *shared);
void tw_log_lower_horizon(struct tw_log *log, s64 tick_time, s64 tick_ns);
void tw_log_offer(struct tw_log *log, u32 room);

#endif /* TW_LOG_H */
