// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "log.h"

static_assert(sizeof(struct twheel_log) <= TW_PAGE_SIZE, "the log fits a page");

/* @shared is a zeroed page. */
void tw_log_init(struct tw_log *log, struct twheel_log *shared)
{
	log->shared = shared;
	log->window = TW_LOG_FIRST_WINDOW;
	/* Not zero, or the zeroed first slot would look like an offer. */
	log->head = TWHEEL_LOG_SLOTS;
	shared->tail = log->head;
	shared->horizon = TW_LOG_CLOSED;
}

/* Let writers log any deadline that falls in the tick at @tick_time, or later. */
void tw_log_lower_horizon(struct tw_log *log, s64 tick_time, s64 tick_ns)
{
	if (!log->shared)
		return;
	log->horizon = tick_time;
	atomic64_set_release((atomic64_t *)&log->shared->horizon, tick_time - tick_ns + 1);
}

/* Offer positions up to the window, while no more than @room are on offer. */
void tw_log_offer(struct tw_log *log, u32 room)
{
	u32 offered = max(log->offered, min(log->window, room));
	u64 position = log->head + log->offered, end = log->head + offered;
	struct twheel_log *shared = log->shared;

	for (; position < end; position++)
		atomic64_set(tw_log_slot(shared, position), tw_log_offer_of(position));
	log->offered = offered;
}
