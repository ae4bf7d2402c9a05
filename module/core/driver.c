// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "drain.h"
#include "driver.h"
#include "events.h"
#include "expire.h"
#include "inspect.h"
#include "ops.h"
#include "reclaim.h"

/* A wheel that is growing takes this many steps of reclaim for each page, so as to keep up. */
#define TW_STEPS_PER_PAGE	4

/* Drain the log and read the clock. Returns what is left of the hold's budget, at least 1. */
static inline int tw_driver_update(struct tw_engine *engine)
{
	s64 now = tw_engine_is_manual(engine) ? engine->now : tw_host_clock(engine);

	return TW_RUN_BUDGET + 1 - tw_drain_until(engine, now);
}

static inline int tw_driver_enter(struct tw_engine *engine)
{
	tw_host_lock(engine);
	return tw_driver_update(engine);
}

/* Enter, and expire what an hrtimer that is late, or that does not exist, has not. */
static void tw_driver_enter_to_look(struct tw_engine *engine)
{
	int budget = tw_driver_enter(engine);

	if (tw_engine_behind(engine))
		tw_engine_run(engine, budget / 2);
}

/*
 * One budget of the work that is waiting, for a backend whose timer has fired. That timer
 * may be set for a later time afterwards, so the log is closed whatever the clock says.
 */
void tw_driver_run_locked(struct tw_engine *engine)
{
	tw_log_close(&engine->log);
	tw_engine_run(engine, tw_driver_update(engine));
}

static void tw_driver_free_pages(struct tw_engine *engine, const struct tw_pages *pages)
{
	for (unsigned int i = 0; i < pages->retired_count; i++)
		tw_host_free_page(engine, pages->retired[i]);
}

/* Take up to @steps steps of reclaim. Returns whether there are more. */
bool tw_driver_reclaim(struct tw_engine *engine, unsigned int steps)
{
	struct tw_pages pages;
	bool more;

	do {
		tw_host_lock(engine);
		more = tw_reclaim_step(engine);
		pages = engine->pages;
		engine->pages.retired_count = 0;
		tw_host_unlock(engine);
		tw_driver_free_pages(engine, &pages);
	} while (more && --steps && tw_host_yield());
	return more;
}

/* The idle period has passed. The backend then takes the steps, and ends the tidying. */
void tw_driver_begin_tidying(struct tw_engine *engine)
{
	tw_host_lock(engine);
	tw_drain(engine);
	tw_reclaim_when_idle(engine);
	tw_host_unlock(engine);
}

void tw_driver_end_tidying(struct tw_engine *engine)
{
	bool wanted;

	tw_host_lock(engine);
	wanted = tw_reclaim_wanted(engine);
	tw_host_unlock(engine);
	if (wanted)
		tw_host_tidy_later(engine);
}

/* For an engine that nothing uses any more, so without its lock. */
void tw_driver_destroy(struct tw_engine *engine)
{
	while (!tw_engine_dismantle(engine)) {
		tw_driver_free_pages(engine, &engine->pages);
		engine->pages.retired_count = 0;
		tw_host_yield();
	}
}

/**
 * struct tw_attempt - what is carried from one try at some operations to the next
 * @page: A page for the engine, or NULL in its memory.
 * @wanted: The page that the last try lacked, or TW_NO_PAGE if it had to catch up.
 * @may_fit: The last try could have done without that page: stale entries took up the
 *	room, or it asked for more than it will once memory is known to be short.
 * @reclaim_due: The last try found that the wheel should reclaim before it grows.
 * @reclaimed: It has, since the last page was allocated.
 */
struct tw_attempt {
	struct tw_page page;
	s64 wanted;
	bool may_fit;
	bool reclaim_due;
	bool reclaimed;
};

/* With the lock held, after an operation has stalled. */
static void tw_attempt_note_stall(struct tw_engine *engine, struct tw_attempt *attempt)
{
	attempt->wanted = engine->pages.wanted;
	attempt->may_fit = !engine->short_of_memory || (tw_engine_spare_entries(engine) <= 0 &&
							engine->entries > engine->timers);
	attempt->reclaim_due = attempt->wanted != TW_NO_PAGE && tw_reclaim_on_growth(engine);
	engine->pages.wanted = TW_NO_PAGE;
}

/* Reclaim all that can be. Returns whether there is a reason to try again. */
static bool tw_attempt_handle_shortage(struct tw_engine *engine, const struct tw_attempt *attempt)
{
	bool begun;

	tw_host_lock(engine);
	begun = tw_reclaim_on_shortage(engine);
	tw_host_unlock(engine);
	tw_host_tidy_later(engine);
	if (begun)
		tw_driver_reclaim(engine, UINT_MAX);
	/* Another caller may have begun the round, and finished it, since the last try. */
	return (begun || attempt->may_fit) && tw_host_yield();
}

/* Do what the last try asked for. Returns 0, or why its operation has to fail. */
static int tw_attempt_prepare(struct tw_engine *engine, struct tw_attempt *attempt, int *no_memory)
{
	void *memory;

	if (attempt->wanted == TW_NO_PAGE)
		return tw_host_yield() ? 0 : -EINTR;

	attempt->reclaimed = attempt->reclaim_due && !attempt->reclaimed;
	if (attempt->reclaimed) {
		tw_driver_reclaim(engine, TW_STEPS_PER_PAGE);
		return 0;
	}

	if (attempt->wanted == TW_NO_IDS)
		return tw_attempt_handle_shortage(engine, attempt) ? 0 : -ENOSPC;

	memory = *no_memory ? ERR_PTR(*no_memory) : tw_host_alloc_page(engine, attempt->wanted);
	if (IS_ERR(memory))
		*no_memory = tw_attempt_handle_shortage(engine, attempt) ? 0 : PTR_ERR(memory);
	else
		attempt->page = (struct tw_page){ memory, attempt->wanted };
	return *no_memory;
}

static unsigned int tw_attempt_try(struct tw_engine *engine, struct tw_attempt *attempt,
				   struct twheel_op *ops, unsigned int count, s64 offset)
{
	int budget = tw_driver_enter(engine);
	struct tw_page page = attempt->page;
	bool unused, large;
	unsigned int done;

	if (attempt->wanted == TW_NO_PAGE)
		tw_engine_run(engine, budget / 2);
	engine->pages.spare = page;
	done = tw_engine_apply(engine, ops, count, offset);
	unused = engine->pages.spare.memory;
	engine->pages.spare.memory = NULL;
	if (done < count)
		tw_attempt_note_stall(engine, attempt);
	large = tw_reclaim_wanted(engine);
	tw_host_unlock(engine);

	attempt->page.memory = NULL;
	/* Another caller may have supplied the page first. */
	if (unused)
		tw_host_free_page(engine, page);
	else if (page.memory && page.offset != TW_PRIVATE)
		tw_host_map_page(engine, page.offset);
	if (large)
		tw_host_tidy_later(engine);
	return done;
}

/* Called with the lock held, after the first of @ops has stalled. Returns without it. */
static noinline void tw_driver_apply_slow(struct tw_engine *engine, struct twheel_op *ops,
					  unsigned int count, s64 offset, int *no_memory)
{
	struct tw_attempt attempt = {};
	unsigned int done = 0;

	tw_attempt_note_stall(engine, &attempt);
	tw_host_unlock(engine);
	while (done < count) {
		int err = tw_attempt_prepare(engine, &attempt, no_memory);

		if (err)
			ops[done++].result = err;
		if (done < count)
			done += tw_attempt_try(engine, &attempt, ops + done, count - done, offset);
	}
}

/**
 * tw_driver_apply() - carry out operations in order, and give each its result
 * @engine: The engine.
 * @ops: Unchecked.
 * @count: At most TW_APPLY_BATCH.
 * @offset: The caller's time less the host's.
 * @no_memory: Zero at first. Once memory has run out it holds the error, so that the
 *	rest of a large batch does not go through page reclaim for each operation.
 */
void tw_driver_apply(struct tw_engine *engine, struct twheel_op *ops, unsigned int count,
		     s64 offset, int *no_memory)
{
	unsigned int done;

	tw_driver_enter(engine);
	done = tw_engine_apply(engine, ops, count, offset);
	if (unlikely(done < count))
		tw_driver_apply_slow(engine, ops + done, count - done, offset, no_memory);
	else
		tw_host_unlock(engine);
}

/* Call @step until it has been through every block, a hold at a time. Returns 0 or -EINTR. */
static int tw_driver_each_block(struct tw_engine *engine,
				bool (*step)(struct tw_engine *engine, u32 *number))
{
	u32 number = 0;
	bool done;

	/* The timers that were started before the call are in the log, or in blocks. */
	tw_driver_enter(engine);
	tw_host_unlock(engine);
	do {
		tw_host_lock(engine);
		done = step(engine, &number);
		tw_host_unlock(engine);
	} while (!done && tw_host_yield());
	return done ? 0 : -EINTR;
}

int tw_driver_clear(struct tw_engine *engine)
{
	return tw_driver_each_block(engine, tw_engine_clear);
}

/* Enter, and help to catch up if there is no event without that. */
static inline void tw_driver_enter_to_read(struct tw_engine *engine)
{
	int budget = tw_driver_enter(engine);

	if (!engine->ready_count && tw_engine_behind(engine))
		tw_engine_run(engine, budget);
}

/**
 * tw_driver_take() - hand over events, without waiting for any
 * @engine: The engine.
 * @reader: Where they go.
 * @max: How many fit there; at least 1.
 * @offset: The caller's time less the host's.
 *
 * The copy is made under the lock. Taking an event first would lose it to a bad buffer,
 * and putting it back would undo a cancel that came in between.
 *
 * Return: How many; or if that would be none, -EFAULT, or -EINTR for a dying caller.
 */
ssize_t tw_driver_take(struct tw_engine *engine, void *reader, size_t max, s64 offset)
{
	struct twheel_event events[TW_CHUNK_ENTRIES];
	size_t total = 0, room = max;

	/* A reader that is being killed would take its events with it. */
	while (tw_host_yield()) {
		unsigned int found = 0, copied = 0;
		bool more;

		tw_driver_enter_to_read(engine);
		if (engine->ready_count)
			found = tw_engine_peek(engine, events, room, offset);
		if (found) {
			copied = tw_host_deliver(reader, events, found);
			tw_engine_consume(engine, events, found, copied);
		}
		/* With events in hand, catching up goes on only while it yields more. */
		more = engine->ready_count || (tw_engine_behind(engine) && (found || !total));
		tw_host_unlock(engine);

		total += copied;
		if (!more || total == max)
			return total;
		if (copied < found && !tw_host_fault_in(reader))
			return total ? (ssize_t)total : -EFAULT;
		/* A copy that runs into a bad page may give up well before it. */
		room = copied < found ? 1 : max - total;
	}
	return total ? (ssize_t)total : -EINTR;
}

/* Catch up until there is an event or nothing is due. Returns whether there is one. */
bool tw_driver_await(struct tw_engine *engine)
{
	bool ready, behind;

	do {
		tw_driver_enter_to_read(engine);
		ready = engine->ready_count;
		behind = tw_engine_behind(engine);
		tw_host_unlock(engine);
	} while (!ready && behind && tw_host_yield());
	return ready;
}

/* Move the manual clock, and do the work. A caller that is killed leaves it to others. */
int tw_driver_advance(struct tw_engine *engine, s64 delta)
{
	int budget;

	if (!tw_engine_is_manual(engine))
		return -EOPNOTSUPP;
	if (delta < 0)
		return -EINVAL;

	tw_host_lock(engine);
	if (delta > TWHEEL_TIME_MAX - engine->now) {
		tw_host_unlock(engine);
		return -ERANGE;
	}
	budget = TW_RUN_BUDGET + 1 - tw_drain_until(engine, engine->now + delta);
	if (engine->log.shared)
		atomic64_set((atomic64_t *)&engine->log.shared->now, engine->now);

	for (;;) {
		bool more;

		tw_engine_run(engine, budget);
		more = tw_engine_has_work(engine);
		tw_host_unlock(engine);
		if (!more || !tw_host_yield())
			return 0;
		budget = tw_driver_enter(engine);
	}
}

s64 tw_driver_now(struct tw_engine *engine)
{
	s64 now;

	tw_driver_enter(engine);
	now = engine->now;
	tw_host_unlock(engine);
	return now;
}

/* Fill in @entry from its key, if that is pending. */
bool tw_driver_query(struct tw_engine *engine, struct twheel_entry *entry, s64 offset)
{
	bool pending;

	tw_driver_enter_to_look(engine);
	pending = tw_engine_query(engine, entry, offset);
	tw_host_unlock(engine);
	return pending;
}

/* One hold's part of a listing, which may be empty although @cursor is not at the end. */
unsigned int tw_driver_list(struct tw_engine *engine, u64 *cursor, struct twheel_entry *entries,
			    unsigned int max, s64 offset)
{
	unsigned int count;

	tw_driver_enter_to_look(engine);
	count = tw_engine_list(engine, cursor, entries, max, offset);
	tw_host_unlock(engine);
	return count;
}

/* When the next event can be read. False if @time is only a lower bound. */
bool tw_driver_next(struct tw_engine *engine, s64 *time, s64 offset)
{
	u32 holds = 0;
	bool exact, again;

	do {
		exact = tw_engine_next_due(engine, time, tw_driver_enter(engine) / 2);
		/* Writers that keep cancelling the earliest timer could outrun any search. */
		again = !exact && holds++ < engine->wheel.pool.chunks;
		tw_host_unlock(engine);
	} while (again && tw_host_yield());
	*time = tw_time_to_caller(*time, offset);
	return exact;
}

/* Fills in all but what only the backend knows, which is left zero. Returns 0 or -EINTR. */
int tw_driver_stats(struct tw_engine *engine, struct twheel_stats *stats)
{
	int err = tw_driver_each_block(engine, tw_reclaim_cancelled);
	struct twheel_event oldest;

	if (err)
		return err;
	for (;;) {
		tw_driver_enter_to_look(engine);
		if (!engine->ready_count || tw_engine_peek(engine, &oldest, 1, 0))
			break;
		tw_host_unlock(engine);
		if (!tw_host_yield())
			return -EINTR;
	}
	tw_engine_stats(engine, stats);
	if (engine->ready_count) {
		tw_engine_consume(engine, &oldest, 1, 0);
		stats->oldest_event_ns = tw_time_since(oldest.deadline, engine->now);
	}
	tw_host_unlock(engine);
	return 0;
}
