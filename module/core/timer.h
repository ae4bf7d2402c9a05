/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The steps of a timer's life, shared by adding, draining, expiry and sweeping.
 *
 * A change begins by closing the timer's cell, and opens it again last. So there is no
 * lock for a killed writer to leave held.
 */
#ifndef TW_TIMER_H
#define TW_TIMER_H

#include "engine.h"

/* May writers be changing this timer's cell? */
static inline bool tw_timer_is_open(const struct tw_engine *engine, struct tw_ref ref)
{
	u32 tag = ref.timer->tag;

	return tag ? tag & TW_OPEN : tw_store_open_when_vacant(&engine->store, ref.id);
}

/* Give a timer a new tag, which makes its entries stale. Returns the entry to queue. */
static inline struct tw_entry tw_timer_retag(struct tw_engine *engine, struct tw_ref ref,
					     u32 state)
{
	u32 tag = (engine->serial += TW_SERIAL_STEP) | state;

	ref.timer->tag = tag;
	return (struct tw_entry){ ref.id, tag };
}

/* End a pending timer whose cell is closed. */
static inline void tw_timer_end(struct tw_engine *engine, struct tw_ref ref)
{
	tw_store_vacate(&engine->store, ref);
	engine->timers--;
}

static inline void tw_timer_trace_expiry(const struct tw_engine *engine, struct tw_ref ref)
{
	if (trace_twheel_expire_enabled())
		trace_twheel_expire(engine->id, tw_key_of(ref), ref.timer->deadline, engine->now);
}

/* Make a new entry for a timer, for a @deadline whose tick is after the cursor. */
static inline void tw_timer_enqueue(struct tw_engine *engine, struct tw_ref ref, s64 deadline,
				    u32 state)
{
	ref.timer->deadline = deadline;
	engine->entries++;
	tw_wheel_append(&engine->wheel, tw_timer_retag(engine, ref, TW_FILED | state),
			tw_engine_tick_of(engine, deadline));
}

/* Arm a closed timer for a @deadline that is not due, and open its cell if it can be. */
static inline void tw_timer_arm(struct tw_engine *engine, struct tw_ref ref, s64 deadline,
				u32 repeats)
{
	bool open = engine->store.has_cells && !repeats && deadline < TW_CELL_TIME_LIMIT;

	if (unlikely(deadline == TWHEEL_NEVER)) {
		ref.timer->deadline = deadline;
		tw_timer_retag(engine, ref, TW_PARKED | repeats);
		return;
	}
	tw_timer_enqueue(engine, ref, deadline, open ? TW_OPEN : repeats);
	if (open)
		tw_cell_set(ref.cell, tw_word_armed(deadline));
}

static inline void tw_timer_count_visit(struct tw_engine *engine, struct tw_ref ref, s64 deadline)
{
	engine->visits++;
	if (trace_twheel_visit_enabled())
		trace_twheel_visit(engine->id, tw_key_of(ref), deadline);
}

/* End an open timer whose cell was seen to be cancelled, unless it has been armed again. */
static inline bool tw_timer_end_cancelled(struct tw_engine *engine, struct tw_ref ref)
{
	u64 word = tw_cell_close(ref.cell);

	if (unlikely(tw_word_is_armed(word))) {
		tw_cell_set(ref.cell, word);
		return false;
	}
	tw_timer_count_visit(engine, ref, -1);
	tw_timer_end(engine, ref);
	return true;
}

/*
 * Catch up with what writers have done to a filed timer. Returns false if they had
 * cancelled it, which ends it. If they had postponed it, its deadline moves on. That
 * needs no closing: whoever lowers the deadline again has to log it.
 */
static inline bool tw_timer_visit(struct tw_engine *engine, struct tw_ref ref)
{
	struct tw_timer *timer = ref.timer;
	u64 word;

	if (!(timer->tag & TW_OPEN))
		return true;
	word = tw_cell_read(ref.cell);
	if (!tw_word_is_armed(word))
		return !tw_timer_end_cancelled(engine, ref);
	if (tw_word_deadline(word) > timer->deadline) {
		timer->deadline = tw_word_deadline(word);
		tw_timer_count_visit(engine, ref, timer->deadline);
	}
	return true;
}

static inline bool tw_entry_is_current(struct tw_entry entry, struct tw_ref ref)
{
	return likely(ref.timer->tag == entry.tag);
}

/*
 * Look up the timers of @count entries, and start fetching them and their cells. The
 * cache misses then overlap, where one after the other they would be most of the cost.
 */
static inline void tw_fetch(struct tw_engine *engine, const struct tw_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tw_ref ref = tw_ref_to(&engine->store.blocks, entries[i].id);

		engine->fetched.timers[i] = ref.timer;
		engine->fetched.cells[i] = ref.cell;
		prefetch(ref.timer);
		prefetch(ref.cell);
	}
}

/* The same for a step that does not look at cells. */
static inline void tw_fetch_timers(struct tw_engine *engine, const struct tw_entry *entries,
				   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tw_timer *timer = tw_ref_to(&engine->store.blocks, entries[i].id).timer;

		engine->fetched.timers[i] = timer;
		prefetch(timer);
	}
}

/* Timer @i of the last fetch, whose id is @id. */
static inline struct tw_ref tw_fetched_ref(const struct tw_engine *engine, size_t i, u32 id)
{
	return (struct tw_ref){ engine->fetched.timers[i], engine->fetched.cells[i], id };
}

#endif /* TW_TIMER_H */
