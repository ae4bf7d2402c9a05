/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The engine: keyed timers, their cells and periods, and the queue of events.
 *
 * The driver serialises every call, tells the engine the time and gives it pages. Each
 * call does a bounded amount of work. Times in here are the host's, which is to say
 * those of the initial time namespace. An @offset is the caller's time less the host's.
 */
#ifndef TW_ENGINE_H
#define TW_ENGINE_H

#include "log.h"
#include "nanos.h"
#include "store.h"
#include "wheel.h"

/* What one hold of the lock may do, in timers drained, moved or expired. */
#define TW_RUN_BUDGET	256
/* Ending a large key's timer costs about as much as moving this many. */
#define TW_POOLED_COST	2
/* A step through a block stops once it has ended this many large keys, and is taken again. */
#define TW_POOLED_ENDS	(TW_BLOCK_TIMERS * 2 / 3)

/**
 * struct tw_reclaim - how far giving memory back has got
 * @block: The next block to look for cancelled timers in.
 * @busy_blocks_left: How many more blocks may turn out to be in use. Zero when not looking.
 * @queue: The position of the next queue to sweep, for tw_wheel_next_queue().
 * @sweeping: Stale entries are being swept out.
 * @shrinking: The index and the chunk pool are being cut down.
 * @base_pages: The pages held when this was last done.
 * @peak_timers: The most timers that pages have been added for since then.
 */
struct tw_reclaim {
	u32 block;
	u32 busy_blocks_left;
	u32 queue;
	bool sweeping;
	bool shrinking;
	size_t base_pages;
	u32 peak_timers;
};

/* The most timers that are looked up together: a chunk's, or a batch of the log's. */
#define TW_FETCH_MAX	32u
static_assert(TW_CHUNK_ENTRIES <= TW_FETCH_MAX, "a chunk is fetched whole");

/* What tw_fetch() last looked up. On the stack, a hardened kernel would zero it each time. */
struct tw_fetched {
	struct tw_timer *timers[TW_FETCH_MAX];
	struct twheel_cell *cells[TW_FETCH_MAX];
};

/**
 * struct tw_engine - one wheel's timers
 * @now: The time, as last told.
 * @next_tick_ns: The time of the first tick after @now.
 * @skew: The wheel's ticks less the clock's. The wheel never turns back, so this grows
 *	when the wall clock does. Timers are then filed too early, which is put right when
 *	they are met.
 * @timers: How many are pending, or cancelled through cells without our knowing.
 * @max_timers: The most that may be.
 * @entries: How many there are in the wheel and in @ready, stale ones included.
 * @serial: The last serial put in a tag.
 * @ready_count: How many timers are ready.
 * @token: The last token given to an arming.
 * @ready: Expired timers, in the order in which they are to be read.
 * @short_of_memory: An allocation has failed, and every cancelled timer has been ended
 *	since. To keep that true, cancels take the ioctl.
 * @settings: Complete.
 * @log: The log.
 * @store: Every timer, by key.
 * @earliest: The entry that the last search for the next event found.
 * @earliest_tick: Its tick then.
 * @id: For tracepoints.
 * @expiries: See struct twheel_stats.
 * @moves: Likewise.
 * @visits: Likewise.
 * @slot_bytes: The memory of the wheel's slots.
 * @reclaim: See reclaim.c.
 * @pages: The rest of the memory.
 * @wheel: The timers that are not due yet.
 * @fetched: Working space, which means nothing between holds of the lock.
 */
struct tw_engine {
	s64 now;
	s64 next_tick_ns;
	u64 skew;
	u32 timers;
	u32 max_timers;
	u32 entries;
	u32 serial;
	u32 ready_count;
	u32 token;
	struct tw_queue ready;
	bool short_of_memory;
	struct twheel_settings settings;
	struct tw_log log;
	struct tw_store store;
	struct tw_entry earliest;
	u64 earliest_tick;
	u64 id;
	u64 expiries;
	u64 moves;
	u64 visits;
	size_t slot_bytes;
	struct tw_reclaim reclaim;
	struct tw_pages pages;
	struct tw_wheel wheel;
	struct tw_fetched fetched;
};

int tw_engine_init(struct tw_engine *engine, const struct twheel_settings *settings, u64 id,
		   u64 secret);
void tw_engine_attach_log(struct tw_engine *engine, struct twheel_log *page);
bool tw_engine_dismantle(struct tw_engine *engine);
void tw_engine_tick(struct tw_engine *engine);
void tw_engine_set_short_of_memory(struct tw_engine *engine, bool is_short);

static inline bool tw_engine_is_manual(const struct tw_engine *engine)
{
	return engine->settings.clock == TWHEEL_CLOCK_MANUAL;
}

static inline s64 tw_engine_last_tick_ns(const struct tw_engine *engine)
{
	return engine->next_tick_ns - engine->settings.tick_ns;
}

/* If @now has reached the log's horizon, the log has been closed and drained. */
static inline void tw_engine_set_time(struct tw_engine *engine, s64 now)
{
	engine->now = now;
	if (now >= engine->next_tick_ns || unlikely(now < tw_engine_last_tick_ns(engine)))
		tw_engine_tick(engine);
}

/* The wheel's tick for a deadline in [0, TWHEEL_TIME_MAX]. */
static inline u64 tw_engine_tick_of(const struct tw_engine *engine, s64 deadline)
{
	return tw_tick_of(deadline, engine->settings.tick_ns) + engine->skew;
}

static inline s64 tw_engine_time_of(const struct tw_engine *engine, u64 tick)
{
	if (tick == TW_NO_TICK)
		return TWHEEL_NEVER;
	return (tick - engine->skew) * engine->settings.tick_ns;
}

/* When the engine next has to run. A time that has come means now. */
static inline s64 tw_engine_next_work(const struct tw_engine *engine)
{
	return tw_engine_time_of(engine, engine->wheel.wake);
}

static inline bool tw_engine_has_work(const struct tw_engine *engine)
{
	return engine->wheel.wake <= engine->wheel.now;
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

/*
 * Let writers use the log for deadlines from @run on. The caller promises to bring the
 * engine up to date by then, or has nobody to wake and passes 0.
 */
static inline void tw_engine_open_log(struct tw_engine *engine, s64 run)
{
	s64 horizon = max(run, engine->next_tick_ns);

	if (horizon < engine->log.horizon)
		tw_log_lower_horizon(&engine->log, horizon, engine->settings.tick_ns);
}

/*
 * The entries that must be able to exist before another timer is admitted. The margin is
 * for stale ones. It lets a pending timer be replaced with no memory at all, at the price
 * of a sweep every so often.
 */
static inline u32 tw_engine_entries_needed(const struct tw_engine *engine)
{
	return max(engine->entries, engine->timers + engine->timers / 32 + 1);
}

/* How many more entries are sure to fit, besides those that the log may bring. */
static inline s64 tw_engine_spare_entries(const struct tw_engine *engine)
{
	return (s64)engine->wheel.pool.capacity - engine->entries - engine->log.offered;
}

/* Tell those who search the index without a lock how many buckets it has now. */
static inline void tw_engine_show_index(struct tw_engine *engine)
{
	if (engine->log.shared && engine->store.index.size)
		WRITE_ONCE(engine->log.shared->buckets, engine->store.index.size);
}

static inline size_t tw_engine_memory(const struct tw_engine *engine)
{
	return engine->slot_bytes + engine->pages.count * TW_PAGE_SIZE;
}

#endif /* TW_ENGINE_H */
