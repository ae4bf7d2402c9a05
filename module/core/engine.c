// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engine's life and its sense of time. */

#include "engine.h"
#include "nanos.h"

/**
 * tw_engine_init() - make an engine with no timers; may sleep
 * @engine: Zeroed. Left so on failure.
 * @settings: From tw_settings_complete().
 * @id: For tracepoints.
 * @secret: Random.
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
			tw_engine_destroy(engine);
			return -ENOMEM;
		}
		engine->memory += roundup_pow_of_two(slots_size) + roundup_pow_of_two(bitmap_size);
	}
	tw_wheel_start(wheel);

	INIT_LIST_HEAD(&engine->ready);
	engine->settings = *settings;
	engine->id = id;
	engine->max_timers = settings->max_timers ?: U32_MAX;
	engine->store.direct_keys = settings->direct_keys;
	engine->store.has_cells = !(settings->flags & TWHEEL_NO_CELLS);
	engine->store.map.secret = secret | 1;
	tw_engine_set_time(engine, settings->start_ns);
	return 0;
}

/* Timers need no undoing one by one: they go with the pages, which are the owner's. */
void tw_engine_destroy(struct tw_engine *engine)
{
	for (unsigned int i = 0; i < engine->wheel.level_count; i++) {
		tw_free(engine->wheel.levels[i].slots);
		tw_free(engine->wheel.levels[i].occupied);
	}
	memset(engine, 0, sizeof(*engine));
}

/* @page is zeroed and aligned to its size. */
void tw_engine_give_page(struct tw_engine *engine, void *page)
{
	tw_spares_put(&engine->store.spares, page);
	engine->memory += TW_PAGE_SIZE;
}

void tw_engine_tick(struct tw_engine *engine)
{
	u64 tick = div64_u64(engine->now, engine->settings.tick_ns);

	engine->next_tick_ns = tw_engine_time_of(engine, tick + 1);
	tw_wheel_set_now(&engine->wheel, tick);
}

/* Move the manual clock. The owner then runs the engine. */
int tw_engine_advance(struct tw_engine *engine, s64 delta)
{
	if (engine->settings.clock != TWHEEL_CLOCK_MANUAL)
		return -EOPNOTSUPP;
	if (delta < 0)
		return -EINVAL;
	if (delta > TWHEEL_TIME_MAX - engine->now)
		return -ERANGE;
	tw_engine_set_time(engine, engine->now + delta);
	return 0;
}
