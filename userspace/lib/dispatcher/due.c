// SPDX-License-Identifier: MIT
/* Turning the wheel's events into due calls, and adding periodic timers again. */

#include "callback.h"
#include "due.h"

/* No timer's key. Its event keeps the descriptor readable while calls are left over. */
#define TW_LEFTOVERS_KEY	UINT64_MAX

static struct twheel_op tw_rearm_op(const struct twheel_timer *timer)
{
	return (struct twheel_op){
		.opcode = TWHEEL_OP_ADD,
		.flags = TWHEEL_ABSOLUTE,
		.key = timer->key,
		.time_ns = timer->next_deadline,
	};
}

/* Submit the first @count of the dispatcher's rearms. Those that fail are tried again later. */
static void tw_rearm_submit(struct twheel_dispatcher *dispatcher, int count)
{
	struct twheel_op *ops = dispatcher->rearms;
	int done = twheel_submit(dispatcher->wheel, ops, count);

	for (int i = 0; i < done; i++)
		dispatcher->timers[ops[i].key]->unarmed = ops[i].result < 0;
}

/* Try again with the periodic timers for which the wheel had no memory. */
static int tw_rearm_retry(struct twheel_dispatcher *dispatcher)
{
	struct list_head *link = dispatcher->unarmed.next;

	while (link != &dispatcher->unarmed) {
		struct twheel_timer *timer = tw_callback_of(link);
		struct twheel_op op = tw_rearm_op(timer);
		int result = twheel_apply(dispatcher->wheel, &op);

		link = link->next;
		if (result < 0)
			return result;
		tw_callback_unlink(timer);
		tw_callback_put(timer);
	}
	return 0;
}

static s64 tw_last_tick(const struct twheel *wheel)
{
	s64 now = twheel_now(wheel);

	return now - (now - wheel->offset) % wheel->info.settings.tick_ns;
}

/* Put the timers of @count events on the due list, and add the periodic ones again. */
static void tw_due_add_events(struct twheel_dispatcher *dispatcher, int count)
{
	s64 last_tick = 0;
	int rearms = 0;

	for (const struct twheel_event *event = dispatcher->events; count--; event++) {
		struct twheel_timer *timer;
		s64 period;

		if (event->key == TW_LEFTOVERS_KEY)
			continue;
		timer = dispatcher->timers[event->key];
		period = tw_callback_period(timer);
		tw_callback_set_period(timer, period);
		list_add_tail(&timer->link, &dispatcher->due);
		timer->count = 1;

		if (!period)
			continue;
		if (!rearms)
			last_tick = tw_last_tick(dispatcher->wheel);
		timer->count = tw_periods_due(event->deadline, period, last_tick);
		timer->next_deadline = tw_period_after(event->deadline, period, timer->count);
		timer->unarmed = true;
		dispatcher->rearms[rearms++] = tw_rearm_op(timer);
	}
	if (rearms)
		tw_rearm_submit(dispatcher, rearms);
}

/* With no timeout to wait for, twheel_wait() is not a cancellation point. */
static int tw_due_fetch(struct twheel_dispatcher *dispatcher)
{
	int result;

	/* Whoever sees a cell that the fetch has opened again sees this too: see state.h. */
	atomic_store(&dispatcher->fetching, true);
	result = twheel_wait(dispatcher->wheel, dispatcher->events, TW_DISPATCH_BATCH, 0);
	if (result > 0)
		tw_due_add_events(dispatcher, result);
	atomic_store_explicit(&dispatcher->fetching, false, memory_order_release);
	return result;
}

/* Find the calls for one dispatch: those that the last left over, or else new ones. */
int tw_due_begin(struct twheel_dispatcher *dispatcher)
{
	if (list_empty(&dispatcher->due))
		return tw_due_fetch(dispatcher);
	return twheel_cancel(dispatcher->wheel, TW_LEFTOVERS_KEY);
}

/* The timer whose call is next, or NULL. */
struct twheel_timer *tw_due_pop(struct twheel_dispatcher *dispatcher)
{
	struct twheel_timer *timer;

	if (list_empty(&dispatcher->due))
		return NULL;
	timer = tw_callback_of(dispatcher->due.next);
	list_del_init(&timer->link);
	if (unlikely(timer->unarmed))
		list_add_tail(&timer->link, &dispatcher->unarmed);
	return timer;
}

/*
 * A dispatch is ending. Returns 0, or why a periodic timer is still not in the wheel.
 *
 * If it was cut short, bring the program's loop back for the calls that are left. Should
 * the wheel have no room for that, they still come first in the next dispatch.
 */
int tw_due_end(struct twheel_dispatcher *dispatcher)
{
	int err = tw_rearm_retry(dispatcher);

	if (!list_empty(&dispatcher->due))
		twheel_add(dispatcher->wheel, TW_LEFTOVERS_KEY, 0);
	return err;
}
