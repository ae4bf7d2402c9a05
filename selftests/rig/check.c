// SPDX-License-Identifier: GPL-2.0
/* The engine's invariants, checked the slow way. */

#include "core/timer.h"
#include "rig.h"

static struct census {
	u32 entries;
	u32 current;
	u32 partial_chunks;
} census;

/* For a queue in a slot, @level is its level. */
static const char *check_queue(const struct tw_queue *queue, const struct tw_level *level)
{
	const struct tw_chunk *chunk = queue->newest;
	u64 earliest = TW_NO_TICK;

	while (chunk) {
		chunk = list_next_entry(chunk, link);
		if (chunk->queue != queue || !chunk->count || chunk->count > TW_CHUNK_ENTRIES)
			return "a chunk is malformed";
		for (u32 i = 0; i < chunk->count; i++) {
			struct tw_entry entry = chunk->entries[i];
			struct tw_ref ref = tw_ref_to(&rig.engine.store.blocks, entry.id);

			if (!tw_entry_is_current(entry, ref))
				continue;
			census.current++;
			if ((entry.tag & TW_PLACE) != (level ? TW_FILED : TW_READY))
				return "an entry is in the wrong kind of queue";
			if (level)
				earliest = MIN(earliest, tw_engine_tick_of(&rig.engine,
									   ref.timer->deadline));
		}
		if (level && chunk->earliest > earliest)
			return "a chunk hides an early timer";
		census.entries += chunk->count;
		if (chunk == queue->newest)
			break;
		census.partial_chunks += chunk->count < TW_CHUNK_ENTRIES;
	}
	return NULL;
}

static const char *check_level(const struct tw_wheel *wheel, const struct tw_level *level)
{
	u32 before = census.entries, i = 0;
	u64 first = TW_NO_TICK;

	for (; (i = find_next_bit(level->occupied, level->ring, i)) < level->ring; i++) {
		const struct tw_slot *slot = &level->slots[i];
		u64 earliest = MIN(tw_queue_earliest(&slot->added),
				   tw_queue_earliest(&slot->cascaded));
		const char *problem = check_queue(&slot->added, level) ?:
				      check_queue(&slot->cascaded, level);

		if (problem)
			return problem;
		if (earliest >= level->limit || earliest / level->width % level->ring != i)
			return "a slot is empty, or its ticks are another's";
		first = MIN(first, earliest);
	}
	if (census.entries - before != level->entries || first != level->earliest ||
	    !level->entries == !!(wheel->busy_levels & 1UL << level->number))
		return "a level's summary is wrong";
	if (first < wheel->cursor || first < wheel->earliest || first < level->wake ||
	    level->wake < wheel->wake)
		return "the wheel would sleep through a timer";
	return NULL;
}

const char *rig_check(void)
{
	const struct tw_engine *engine = &rig.engine;
	const char *problem;

	census = (struct census){};
	problem = check_queue(&engine->ready, NULL);
	if (!problem && census.current != engine->ready_count)
		return "the count of ready timers is wrong";
	for (unsigned int i = 0; i < engine->wheel.level_count && !problem; i++)
		problem = check_level(&engine->wheel, &engine->wheel.levels[i]);
	if (problem)
		return problem;

	if (census.entries != engine->entries || census.current > engine->timers)
		return "the count of entries or of timers is wrong";
	if (census.partial_chunks > 2)
		return "more chunks are partly filled than the reserve allows for";
	if (engine->entries + engine->log.offered > engine->wheel.pool.capacity)
		return "the reserve does not cover the entries and the log";
	if (engine->pages.count != rig.pages)
		return "the count of pages is wrong";
	return NULL;
}
