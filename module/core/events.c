// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "events.h"

static u64 tw_periods_passed(const struct tw_engine *engine, struct tw_ref ref)
{
	return tw_periods_due(ref.timer->deadline, tw_repeat_of(ref)->period,
			      tw_engine_last_tick_ns(engine));
}

static u16 tw_next_attempt(const struct tw_repeat *repeat)
{
	return repeat->attempts + (repeat->attempts < U16_MAX);
}

static noinline void tw_describe_repeat(const struct tw_engine *engine, u32 id,
					struct twheel_event *event)
{
	struct tw_ref ref = tw_ref_to(&engine->store.blocks, id);

	event->token = tw_repeat_of(ref)->token;
	event->attempt = tw_next_attempt(tw_repeat_of(ref));
	if (ref.timer->tag & TW_LEASE) {
		event->flags = TWHEEL_EVENT_LEASE;
	} else {
		event->flags = TWHEEL_EVENT_PERIODIC;
		event->count = tw_periods_passed(engine, ref);
	}
}

/* Drop the stale entries at the front of the ready queue's oldest chunk. */
static void tw_skip_stale(struct tw_engine *engine, struct tw_chunk *chunk)
{
	u32 stale = 0;

	while (stale < chunk->count &&
	       !tw_entry_is_current(chunk->entries[stale],
				    tw_ref_to(&engine->store.blocks, chunk->entries[stale].id)))
		stale++;
	engine->entries -= stale;
	tw_chunk_drop_first(&engine->wheel.pool, chunk, stale);
}

/**
 * tw_engine_peek() - describe the first events, and leave them in place
 * @engine: With a fresh time, and a timer that is ready.
 * @events: Room for @max, or for TW_CHUNK_ENTRIES if that is fewer.
 * @max: The most that are wanted.
 * @offset: The caller's time less the host's.
 *
 * Return: How many; 0 if there were only stale entries to get past. If there are any,
 * tw_engine_consume() must follow before anything else happens to the engine.
 */
unsigned int tw_engine_peek(struct tw_engine *engine, struct twheel_event *events, size_t max,
			    s64 offset)
{
	struct tw_chunk *chunk = tw_queue_oldest(&engine->ready);
	size_t count = min_t(size_t, max, chunk->count), i;
	struct twheel_event *event = events;

	if (!list_empty(&chunk->link))
		tw_chunk_prefetch(list_next_entry(chunk, link));
	tw_fetch(engine, chunk->entries, count);
	for (i = 0; i < count; i++, event++) {
		struct tw_entry entry = chunk->entries[i];
		struct tw_ref ref = tw_fetched_ref(engine, i, entry.id);

		if (unlikely(!tw_entry_is_current(entry, ref)))
			break;
		ref.timer->tag = entry.tag | TW_PEEKED;
		event->key = tw_key_of(ref);
		event->deadline = tw_add_saturating(ref.timer->deadline, offset);
		event->count = 1;
		event->token = 0;
		event->attempt = 1;
		event->flags = 0;
		if (unlikely(entry.tag & TW_REPEATS))
			tw_describe_repeat(engine, entry.id, event);
	}
	if (unlikely(!i))
		tw_skip_stale(engine, chunk);
	return i;
}

/*
 * Re-arming on the read, not on the expiry, is why a tiny period cannot storm. The new
 * entry takes the room of the one that was read.
 */
static noinline void tw_timer_repeat(struct tw_engine *engine, u32 id)
{
	struct tw_ref ref = tw_ref_to(&engine->store.blocks, id);
	const struct tw_timer *timer = ref.timer;
	struct tw_repeat *repeat = tw_repeat_of(ref);
	s64 next;

	if (!repeat->attempts || timer->deadline < repeat->earliest_read)
		repeat->earliest_read = timer->deadline;
	if (!repeat->attempts || timer->deadline > repeat->latest_read)
		repeat->latest_read = timer->deadline;
	repeat->attempts = tw_next_attempt(repeat);

	if (timer->tag & TW_LEASE)
		next = tw_deadline(engine->now, repeat->period);
	else
		next = tw_period_after(timer->deadline, repeat->period,
				       tw_periods_passed(engine, ref));
	tw_timer_arm(engine, ref, next, timer->tag & TW_REPEATS);
}

/* The first @count of the @peeked events have reached a reader. The rest stay. */
void tw_engine_consume(struct tw_engine *engine, const struct twheel_event *events,
		       unsigned int peeked, unsigned int count)
{
	struct tw_chunk *chunk = tw_queue_oldest(&engine->ready);

	for (size_t i = count; i < peeked; i++)
		engine->fetched.timers[i]->tag = chunk->entries[i].tag;
	if (tw_id_is_pooled(chunk->entries[0].id))
		tw_index_prefetch(&engine->store.index, &events->key, sizeof(*events), count);
	/* The cells get this stamp, so a swap that was begun before the event was taken fails. */
	engine->store.stamp++;
	for (size_t i = 0; i < count; i++) {
		struct tw_ref ref = tw_fetched_ref(engine, i, chunk->entries[i].id);

		if (unlikely(chunk->entries[i].tag & TW_REPEATS))
			tw_timer_repeat(engine, ref.id);
		else
			tw_timer_end(engine, ref);
	}
	engine->ready_count -= count;
	engine->entries -= count;
	tw_chunk_drop_first(&engine->wheel.pool, chunk, count);
}
