/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The steps of a timer's life, shared by adding, cancelling and expiry. Every
 * change begins with tw_timer_close() and ends by arming or releasing the timer.
 */
#ifndef TW_TIMER_H
#define TW_TIMER_H

#include "cell.h"
#include "engine.h"
#include "nanos.h"

/*
 * Take a timer back from its cell, and bring its deadline up to date. Returns
 * whether it is really pending. If its cell was cancelled it is not, although it
 * is still filed.
 */
static __always_inline bool tw_timer_close(struct tw_timer *timer)
{
	if (!(timer->entry.state & TW_OPEN))
		return timer->entry.state & TW_PENDING;
	timer->entry.state &= ~TW_OPEN;
	timer->deadline = tw_cell_close(tw_timer_cell(timer));
	return timer->deadline >= 0;
}

/* Take a closed timer off whichever list it is on. */
static __always_inline void tw_timer_unlink(struct tw_engine *engine, struct tw_timer *timer)
{
	if (timer->entry.state & TW_FILED) {
		tw_wheel_remove(&engine->wheel, &timer->entry);
	} else if (timer->entry.state & TW_READY) {
		__list_del(timer->entry.link.prev, timer->entry.link.next);
		engine->ready_count--;
	}
	timer->entry.state &= ~TW_PENDING;
}

/* End an unlinked timer. @link is for tw_store_put(). */
static __always_inline void tw_timer_release(struct tw_engine *engine, struct tw_timer *timer,
					     struct tw_map_node **link)
{
	if (tw_timer_has_cell(&engine->store, timer))
		tw_cell_set(tw_timer_cell(timer), false);
	tw_store_put(&engine->store, timer, link);
	engine->timers--;
}

static __always_inline void tw_timer_expire(struct tw_engine *engine, struct tw_timer *timer)
{
	timer->entry.state |= TW_READY;
	tw_link_between(engine->ready.prev, &timer->entry.link, &engine->ready);
	engine->ready_count++;
	engine->expiries++;
	if (trace_twheel_expire_enabled())
		trace_twheel_expire(engine->id, tw_timer_key(timer), timer->deadline, engine->now);
}

/* File an unlinked timer whose deadline's tick is after the cursor. */
static __always_inline void tw_timer_file(struct tw_engine *engine, struct tw_timer *timer)
{
	s64 deadline = timer->deadline;
	struct twheel_cell *cell;

	if (unlikely(deadline == TWHEEL_NEVER)) {
		timer->entry.state |= TW_PARKED;
	} else {
		tw_wheel_insert(&engine->wheel, &timer->entry,
				tw_tick_of(deadline, engine->settings.tick_ns));
		timer->entry.state |= TW_FILED;
	}
	if (!tw_timer_has_cell(&engine->store, timer))
		return;

	cell = tw_timer_cell(timer);
	if (unlikely(timer->entry.state & TW_REPEATS || deadline >= TWHEEL_TIME_MAX)) {
		tw_cell_set(cell, true);
		return;
	}
	timer->entry.state |= TW_OPEN;
	tw_cell_set_visit(cell, deadline);
	tw_cell_open(cell, deadline);
}

static inline s64 tw_engine_last_tick_ns(const struct tw_engine *engine)
{
	return engine->next_tick_ns - engine->settings.tick_ns;
}

#endif /* TW_TIMER_H */
