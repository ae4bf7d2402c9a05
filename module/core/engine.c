// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engine's life and its sense of time. */

#include "engine.h"

/* Enough time to sweep one entry on a slow processor. */
#define TW_SWEEP_NS	128

static void tw_engine_free_slots(struct tw_engine *engine)
{
	for (unsigned int i = 0; i < engine->wheel.level_count; i++) {
		tw_free(engine->wheel.levels[i].slots);
		tw_free(engine->wheel.levels[i].occupied);
	}
	memset(engine, 0, sizeof(*engine));
}

/**
 * tw_engine_init() - make an engine with no timers; may sleep
 * @engine: Zeroed. Left so on failure.
 * @settings: From tw_settings_complete().
 * @id: For tracepoints.
 * @secret: Random.
 *
 * A wheel with cells then needs tw_engine_attach_log().
 *
 * Return: 0 or -ENOMEM.
 */
int tw_engine_init(struct tw_engine *engine, const struct twheel_settings *settings, u64 id,
		   u64 secret)
{
	struct tw_wheel *wheel = &engine->wheel;

	tw_wheel_plan(wheel, settings->slots, ARRAY_SIZE(settings->slots),
		      tw_tick_of(TWHEEL_TIME_MAX, settings->tick_ns));
	for (unsigned int i = 0; i < wheel->level_count; i++) {
		struct tw_level *level = &wheel->levels[i];
		size_t slots_size = level->ring * sizeof(*level->slots);
		size_t bitmap_size = BITS_TO_LONGS(level->ring) * sizeof(long);

		/* Apart, because the usual rings are a power of two in size. */
		level->slots = tw_zalloc(slots_size);
		level->occupied = tw_zalloc(bitmap_size);
		if (!level->slots || !level->occupied) {
			tw_engine_free_slots(engine);
			return -ENOMEM;
		}
		engine->slot_bytes += roundup_pow_of_two(slots_size) +
				      roundup_pow_of_two(bitmap_size);
	}

	engine->settings = *settings;
	if (!tw_engine_is_manual(engine))
		wheel->crowd.entries_per_tick = div64_u64(settings->tick_ns, TW_SWEEP_NS);
	engine->id = id;
	engine->max_timers = settings->max_timers ?: U32_MAX;
	/* So that an event of another wheel, or of this one before a restore, does not match. */
	engine->token = secret >> 32;
	engine->earliest_tick = TW_NO_TICK;
	engine->log.horizon = TW_LOG_CLOSED;
	engine->pages.wanted = TW_NO_PAGE;
	tw_store_init(&engine->store, settings, secret);
	engine->next_tick_ns = settings->tick_ns;
	tw_engine_set_time(engine, settings->start_ns);
	return 0;
}

/* @page is zeroed, and stays the caller's to free. */
void tw_engine_attach_log(struct tw_engine *engine, struct twheel_log *page)
{
	tw_log_init(&engine->log, page);
	page->secret = engine->store.index.secret;
	page->now = engine->now;
	tw_engine_set_short_of_memory(engine, false);
}

/*
 * Retire some of the pages of an engine that nothing uses any more. Timers need no
 * undoing one by one. Call it until it returns true, which leaves @engine zeroed.
 */
bool tw_engine_dismantle(struct tw_engine *engine)
{
	if (!engine->pages.count && !engine->pages.retired_count) {
		tw_engine_free_slots(engine);
		return true;
	}
	if (tw_chunk_pool_dismantle(&engine->wheel.pool, &engine->pages))
		tw_store_dismantle(&engine->store, &engine->reclaim.block, &engine->pages);
	return false;
}

void tw_engine_tick(struct tw_engine *engine)
{
	u64 tick = div64_u64(engine->now, engine->settings.tick_ns);

	engine->next_tick_ns = (tick + 1) * engine->settings.tick_ns;
	if (unlikely(tick + engine->skew < engine->wheel.now))
		engine->skew = engine->wheel.now - tick;
	tw_wheel_set_now(&engine->wheel, tick + engine->skew);
}

void tw_engine_set_short_of_memory(struct tw_engine *engine, bool is_short)
{
	engine->short_of_memory = is_short;
	if (engine->log.shared)
		WRITE_ONCE(engine->log.shared->flags,
			   is_short || engine->settings.max_timers ? TWHEEL_LOG_NO_CANCEL : 0);
}
