/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The engine: keyed timers, their cells and periods, and the list of events.
 *
 * Its owner serialises every call, tells it the time, gives it pages (see
 * table.h) and runs it when tw_engine_next_work() says. Each call does a bounded
 * amount of work. Times in here are the host's; an @offset is the caller's time
 * less the host's.
 */
#ifndef TW_ENGINE_H
#define TW_ENGINE_H

#include "store.h"

/* What one run may do, in timers moved or expired, before its owner unlocks. */
#define TW_RUN_BUDGET	256

/**
 * struct tw_engine - one wheel's timers
 * @now: The time, as last told.
 * @next_tick_ns: The time of the first tick after @now.
 * @timers: How many timers are in a pending state.
 * @max_timers: The most that may be.
 * @ready_count: The length of @ready.
 * @ready: Expired timers, in the order in which they are to be read.
 * @settings: Complete.
 * @store: Every timer, by key.
 * @id: For tracepoints.
 * @expiries: See struct twheel_stats.
 * @moves: Likewise.
 * @visits: Likewise.
 * @memory: Bytes in the wheel's slots and in the pages given.
 * @wheel: The timers that are not due yet.
 */
struct tw_engine {
	s64 now;
	s64 next_tick_ns;
	u32 timers;
	u32 max_timers;
	u32 ready_count;
	struct list_head ready;
	struct twheel_settings settings;
	struct tw_store store;
	u64 id;
	u64 expiries;
	u64 moves;
	u64 visits;
	u64 memory;
	struct tw_wheel wheel;
};

/* engine.c */
int tw_engine_init(struct tw_engine *engine, const struct twheel_settings *settings, u64 id,
		   u64 secret);
void tw_engine_destroy(struct tw_engine *engine);
void tw_engine_give_page(struct tw_engine *engine, void *page);
void tw_engine_tick(struct tw_engine *engine);
int tw_engine_advance(struct tw_engine *engine, s64 delta);

/* ops.c */
unsigned int tw_engine_apply(struct tw_engine *engine, struct twheel_op *ops, unsigned int count,
			     s64 offset);

/* expire.c */
void tw_engine_run(struct tw_engine *engine, int budget);
unsigned int tw_engine_peek(struct tw_engine *engine, struct twheel_event *events,
			    unsigned int max, s64 offset);
void tw_engine_consume(struct tw_engine *engine, unsigned int count);

/* inspect.c */
bool tw_engine_query(const struct tw_engine *engine, struct twheel_entry *entry, s64 offset);
unsigned int tw_engine_list(const struct tw_engine *engine, u64 *cursor,
			    struct twheel_entry *entries, unsigned int max, s64 offset);
bool tw_engine_next_due(const struct tw_engine *engine, s64 *time, s64 offset);
void tw_engine_stats(const struct tw_engine *engine, struct twheel_stats *stats);

/* @now never goes back. */
static inline void tw_engine_set_time(struct tw_engine *engine, s64 now)
{
	engine->now = now;
	if (now >= engine->next_tick_ns)
		tw_engine_tick(engine);
}

/* Page @index of the cells, or NULL for want of a spare page. */
static inline struct twheel_cell *tw_engine_cell_page(struct tw_engine *engine, u32 index)
{
	return tw_store_cell_page(&engine->store, index);
}

static inline s64 tw_engine_time_of(const struct tw_engine *engine, u64 tick)
{
	return tick == TW_NO_TICK ? TWHEEL_NEVER : (s64)tick * engine->settings.tick_ns;
}

/* When to call tw_engine_run(). A time that has come means now. */
static inline s64 tw_engine_next_work(const struct tw_engine *engine)
{
	return tw_engine_time_of(engine, engine->wheel.next_work);
}

/* When putting off that run would begin to make timers late. */
static inline s64 tw_engine_next_urgent(const struct tw_engine *engine)
{
	return tw_engine_time_of(engine, engine->wheel.earliest);
}

/* Could a run, with no more time passing, make another event readable? */
static inline bool tw_engine_behind(const struct tw_engine *engine)
{
	return tw_wheel_behind(&engine->wheel);
}

#endif /* TW_ENGINE_H */
