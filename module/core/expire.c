// SPDX-License-Identifier: GPL-2.0 OR MIT
/* From the wheel to the ready list, and from there to a reader. */

#include "timer.h"

/* Finding the next slot to work on costs about as much as this many timers. */
#define TW_PICK_COST	4

/* The wheel has reached a timer; its cell may have cancelled or postponed it since. */
static __always_inline void tw_timer_visit(struct tw_engine *engine, struct tw_level *level,
					   struct tw_timer *timer, s64 cursor_ns)
{
	bool was_open = timer->entry.state & TW_OPEN;
	bool pending = tw_timer_close(timer);

	timer->entry.state &= ~TW_FILED;
	tw_level_remove(level, &timer->entry);
	/* Judge by the cursor, not the clock, or it would overtake those in between. */
	if (!was_open || (pending && timer->deadline <= cursor_ns)) {
		tw_timer_expire(engine, timer);
		return;
	}
	engine->visits++;
	if (trace_twheel_visit_enabled())
		trace_twheel_visit(engine->id, tw_timer_key(timer), timer->deadline);
	if (pending)
		tw_timer_file(engine, timer);
	else
		tw_timer_release(engine, timer, NULL);
}

static unsigned int tw_expire_slot(struct tw_engine *engine, unsigned int budget)
{
	s64 cursor_ns = tw_engine_time_of(engine, engine->wheel.cursor);
	struct tw_level *level = engine->wheel.levels;
	struct list_head *slot = tw_level_first_slot(level);
	unsigned int visited = 0;

	do {
		tw_timer_visit(engine, level, tw_timer_of(slot->next), cursor_ns);
	} while (++visited < budget && !list_empty(slot));
	return visited;
}

static __always_inline bool tw_cell_changed(const struct tw_timer *timer)
{
	return timer->entry.state & TW_OPEN &&
	       tw_cell_peek(tw_timer_cell(timer)) != timer->deadline;
}

/*
 * On level 0 a timer costs an interrupt on its own tick. So one whose cell has
 * been changed gets its visit a step early, along with the rest of its slot.
 */
static noinline unsigned int tw_cascade_slot(struct tw_engine *engine, struct tw_level *level,
					     unsigned int budget)
{
	s64 cursor_ns = tw_engine_time_of(engine, engine->wheel.cursor);
	s64 start = tw_engine_time_of(engine, level->first);
	struct list_head *slot = tw_level_first_slot(level);
	bool last_step = level->number == 1;
	unsigned int done = 0, visited = 0;

	do {
		if (last_step && tw_cell_changed(tw_timer_of(slot->prev))) {
			tw_timer_visit(engine, level, tw_timer_of(slot->prev), cursor_ns);
			visited++;
		} else {
			tw_wheel_cascade(&engine->wheel, level, slot);
		}
	} while (++done < budget && !list_empty(slot));

	engine->moves += done - visited;
	trace_twheel_cascade(engine->id, level->number, start, done - visited);
	return done;
}

/* Expire what is due and cascade what is open, most urgent first, within @budget. */
void tw_engine_run(struct tw_engine *engine, int budget)
{
	struct tw_level *level;

	while ((level = tw_wheel_pick(&engine->wheel)) && budget > 0) {
		if (level->number)
			budget -= tw_cascade_slot(engine, level, budget);
		else
			budget -= tw_expire_slot(engine, budget);
		budget -= TW_PICK_COST;
	}
}

static u64 tw_event_count(const struct tw_engine *engine, const struct tw_timer *timer)
{
	if (likely(!(timer->entry.state & TW_PERIODIC)))
		return 1;
	return tw_periods_due(timer->deadline, tw_timer_repeat(&engine->store, timer)->period,
			      tw_engine_last_tick_ns(engine));
}

/**
 * tw_engine_peek() - describe the first events, and leave them in place
 * @engine: With a fresh time. It is run first if that could give more events.
 * @events: The result.
 * @max: The room in @events.
 * @offset: The caller's time less the host's.
 *
 * Return: How many. Those that reach the reader go to tw_engine_consume() before
 * anything else happens to the engine.
 */
unsigned int tw_engine_peek(struct tw_engine *engine, struct twheel_event *events,
			    unsigned int max, s64 offset)
{
	const struct list_head *link = &engine->ready;

	if (engine->ready_count < max && tw_engine_behind(engine))
		tw_engine_run(engine, TW_RUN_BUDGET);

	max = min(max, engine->ready_count);
	for (unsigned int i = 0; i < max; i++) {
		const struct tw_timer *timer;

		link = link->next;
		timer = tw_timer_of(link);
		events[i] = (struct twheel_event){
			.key = tw_timer_key(timer),
			.deadline = tw_add_saturating(timer->deadline, offset),
			.count = tw_event_count(engine, timer),
		};
	}
	return max;
}

/* Re-arming on the read, not on the expiry, is why a tiny period cannot storm. */
static noinline void tw_timer_repeat_after_read(struct tw_engine *engine, struct tw_timer *timer)
{
	struct tw_repeat *repeat = tw_timer_repeat(&engine->store, timer);

	timer->entry.state &= ~TW_READY;
	repeat->last_read = timer->deadline;
	if (timer->entry.state & TW_LEASE)
		timer->deadline = tw_deadline(engine->now, repeat->period);
	else
		timer->deadline = tw_period_after(timer->deadline, repeat->period,
						  tw_event_count(engine, timer));
	tw_timer_file(engine, timer);
}

void tw_engine_consume(struct tw_engine *engine, unsigned int count)
{
	struct list_head *link = engine->ready.next;

	engine->ready_count -= count;
	while (count--) {
		struct tw_timer *timer = tw_timer_of(link);

		link = link->next;
		if (unlikely(timer->entry.state & TW_REPEATS))
			tw_timer_repeat_after_read(engine, timer);
		else
			tw_timer_release(engine, timer, NULL);
	}
	/* They leave the list in one piece. */
	__list_del(&engine->ready, link);
}
