// SPDX-License-Identifier: MIT
/*
 * Nothing runs behind the program's back here. The timerfd becomes readable when there
 * is an event or work to do, and the next wait does that work.
 */

#include <sys/random.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "core/driver.h"
#include "core/hash.h"
#include "embedded.h"
#include "host.h"
#include "memory.h"

/* Each return to the event loop costs system calls, so a wait does many holds' work. */
#define TW_RUNS_PER_WAIT	16
#define TW_TIDY_SLICES		256
#define TW_STEPS_PER_SLICE	8
/* Giving back this much is worth a walk through malloc()'s heap. */
#define TW_TRIM_BYTES		(1 << 20)

static struct tw_engine *tw_engine_of(const struct twheel *wheel)
{
	return &wheel->embedded->engine;
}

static int tw_embedded_apply(struct twheel *wheel, struct twheel_op *op)
{
	int no_memory = 0;

	tw_driver_apply(tw_engine_of(wheel), op, 1, 0, &no_memory);
	return op->result;
}

static int tw_embedded_submit(struct twheel *wheel, struct twheel_op *ops, u32 count)
{
	int no_memory = 0;

	for (u32 done = 0; done < count; done += TW_APPLY_BATCH)
		tw_driver_apply(tw_engine_of(wheel), ops + done, min(count - done, TW_APPLY_BATCH),
				0, &no_memory);
	return count;
}

static int tw_embedded_clear(struct twheel *wheel)
{
	return tw_driver_clear(tw_engine_of(wheel));
}

static int tw_embedded_fd(const struct twheel *wheel)
{
	tw_host_lock(tw_engine_of(wheel));
	wheel->embedded->watched = true;
	tw_host_unlock(tw_engine_of(wheel));
	return wheel->embedded->fd;
}

/* Do some of the cascades. If more remain, an edge-triggered poller has to hear of them. */
static void tw_cascade_some(struct tw_embedded *embedded)
{
	struct tw_engine *engine = &embedded->engine;
	bool more = true;

	for (int run = 1; more; run++) {
		tw_host_lock(engine);
		tw_driver_run_locked(engine);
		more = run < TW_RUNS_PER_WAIT && tw_engine_has_work(engine) && !engine->ready_count;
		if (!more)
			embedded->armed = TW_STALE;
		tw_host_unlock(engine);
	}
}

static size_t tw_memory_of(struct tw_engine *engine)
{
	size_t memory;

	tw_host_lock(engine);
	memory = tw_engine_memory(engine);
	tw_host_unlock(engine);
	return memory;
}

/* Give some memory back, but stop for an event. If more remains, the time stays past. */
static void tw_tidy_some(struct tw_embedded *embedded)
{
	struct tw_engine *engine = &embedded->engine;
	bool more = true;
	size_t before;

	tw_host_lock(engine);
	before = embedded->memory_before_tidy;
	if (!before)
		embedded->memory_before_tidy = tw_engine_memory(engine);
	tw_host_unlock(engine);
	if (!before)
		tw_driver_begin_tidying(engine);

	for (int slice = 0; more && slice < TW_TIDY_SLICES; slice++) {
		more = tw_driver_reclaim(engine, TW_STEPS_PER_SLICE);
		if (tw_driver_await(engine))
			break;
	}

	tw_host_lock(engine);
	before = embedded->memory_before_tidy;
	if (!more) {
		embedded->memory_before_tidy = 0;
		atomic64_set(&embedded->tidy_at, TWHEEL_NEVER);
	}
	embedded->armed = TW_STALE;
	tw_host_unlock(engine);
	if (more)
		return;
	if (before > tw_memory_of(engine) + TW_TRIM_BYTES)
		tw_memory_trim();
	tw_driver_end_tidying(engine);
}

static int tw_embedded_take(struct tw_embedded *embedded, struct twheel_event *events, u32 max)
{
	ssize_t count = tw_driver_take(&embedded->engine, &events, max, 0);
	s64 tidy_at = atomic64_read(&embedded->tidy_at);

	if ((u32)count == max)
		return count;
	/* A timerfd that has fired stays readable if the wall clock then steps back. */
	if (READ_ONCE(embedded->has_work) ||
	    (!count && embedded->engine.settings.clock == TWHEEL_CLOCK_REALTIME))
		tw_cascade_some(embedded);
	if (unlikely(tidy_at != TWHEEL_NEVER) && tw_embedded_clock(embedded) >= tidy_at)
		tw_tidy_some(embedded);
	return count;
}

static int tw_embedded_wait(struct twheel *wheel, struct twheel_event *events, u32 max, s64 timeout)
{
	s64 end = tw_timeout_end(timeout);
	int result;

	do {
		if (__atomic_load_n(&wheel->stop, __ATOMIC_SEQ_CST))
			return -ESHUTDOWN;
		result = tw_embedded_take(wheel->embedded, events, max);
	} while (!result && end && (result = tw_poll_until(tw_embedded_fd(wheel), end)) > 0);
	return result;
}

static void tw_embedded_shutdown(struct twheel *wheel)
{
	tw_embedded_stay_readable(wheel->embedded);
}

static int tw_embedded_advance(struct twheel *wheel, s64 delta)
{
	return tw_driver_advance(tw_engine_of(wheel), delta);
}

/* In a forked child, a thread that is gone may hold the lock. */
static s64 tw_embedded_now(const struct twheel *wheel)
{
	return wheel->orphaned ? tw_engine_of(wheel)->now : tw_driver_now(tw_engine_of(wheel));
}

static int tw_embedded_query(struct twheel *wheel, struct twheel_entry *entry)
{
	return tw_driver_query(tw_engine_of(wheel), entry, 0);
}

static int tw_embedded_list(struct twheel *wheel, u64 *cursor, struct twheel_entry *entries,
			    u32 max)
{
	return tw_driver_list(tw_engine_of(wheel), cursor, entries, max, 0);
}

static int tw_embedded_next(struct twheel *wheel, s64 *time)
{
	return tw_driver_next(tw_engine_of(wheel), time, 0);
}

static int tw_embedded_info(const struct twheel *wheel, struct twheel_info *info)
{
	*info = (struct twheel_info){
		.settings = tw_engine_of(wheel)->settings,
		.now = tw_embedded_now(wheel),
		.map_size = wheel->embedded->areas[tw_area_index(TWHEEL_MAP_CELLS)].size,
		.cell_format = wheel->cells ? TWHEEL_CELL_FORMAT : 0,
		.flags = TWHEEL_INFO_FIXED | TWHEEL_INFO_V1_1,
	};
	return 0;
}

static int tw_embedded_stats(struct twheel *wheel, struct twheel_stats *stats)
{
	int err = tw_driver_stats(tw_engine_of(wheel), stats);

	stats->files = 1;
	return err;
}

static int tw_embedded_publish(struct twheel *wheel, const struct twheel_name_args *args)
{
	return -EOPNOTSUPP;
}

/* The wheel has a large key, so the areas have been reserved if they could be. */
static bool tw_embedded_map_pool(struct twheel *wheel)
{
	const struct tw_area *areas = wheel->embedded->areas;

	tw_host_lock(tw_engine_of(wheel));
	wheel->pool = (struct tw_pool){
		.cells = (void *)areas[tw_area_index(TWHEEL_MAP_POOL)].base,
		.nodes = (void *)areas[tw_area_index(TWHEEL_MAP_NODES)].base,
		.buckets = (void *)areas[tw_area_index(TWHEEL_MAP_BUCKETS)].base,
	};
	tw_host_unlock(tw_engine_of(wheel));
	return wheel->pool.cells && wheel->pool.nodes && wheel->pool.buckets;
}

static void tw_embedded_close(struct twheel *wheel)
{
	struct tw_embedded *embedded = wheel->embedded;

	embedded->closing = true;
	/* In a forked child, a thread that is gone may have left the engine half changed. */
	if (!pthread_mutex_trylock(&embedded->lock)) {
		pthread_mutex_unlock(&embedded->lock);
		tw_driver_destroy(&embedded->engine);
	}
	tw_areas_free(embedded);
	if (embedded->fd >= 0)
		close(embedded->fd);
	free(embedded);
}

static const struct tw_backend tw_embedded_backend = {
	.apply		= tw_embedded_apply,
	.submit		= tw_embedded_submit,
	.clear		= tw_embedded_clear,
	.wait		= tw_embedded_wait,
	.shutdown	= tw_embedded_shutdown,
	.advance	= tw_embedded_advance,
	.now		= tw_embedded_now,
	.query		= tw_embedded_query,
	.list		= tw_embedded_list,
	.next		= tw_embedded_next,
	.info		= tw_embedded_info,
	.stats		= tw_embedded_stats,
	.publish	= tw_embedded_publish,
	.fd		= tw_embedded_fd,
	.map_pool	= tw_embedded_map_pool,
	.close		= tw_embedded_close,
};

/* Early in boot there are no random bytes yet, and a guessable secret costs only speed. */
static u64 tw_secret(void)
{
	u64 secret;

	if (getrandom(&secret, sizeof(secret), GRND_NONBLOCK) < 0)
		secret = tw_hash(tw_clock_read(CLOCK_MONOTONIC), 0x9e3779b97f4a7c15);
	return secret;
}

static int tw_embedded_add_cells(struct twheel *wheel)
{
	struct tw_embedded *embedded = wheel->embedded;
	size_t size = embedded->engine.settings.direct_keys * sizeof(struct twheel_cell);

	wheel->log = tw_area_reserve(embedded, TWHEEL_MAP_LOG, sizeof(*wheel->log));
	wheel->cells = tw_area_reserve(embedded, TWHEEL_MAP_CELLS, roundup(size, TW_PAGE_SIZE));
	if (!wheel->log || !wheel->cells)
		return -ENOMEM;
	tw_engine_attach_log(&embedded->engine, wheel->log);
	return 0;
}

/* After a failure too, the caller closes the handle. */
int tw_embedded_open(struct twheel *wheel, struct twheel_settings *settings)
{
	struct tw_embedded *embedded;
	int err = tw_settings_complete(settings);

	if (err)
		return err;
	embedded = malloc(sizeof(*embedded));
	if (!embedded)
		return -ENOMEM;
	*embedded = (struct tw_embedded){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.run_at = TW_AT_ONCE,
		.tidy_at = TWHEEL_NEVER,
		.armed = TWHEEL_NEVER,
		.fd = timerfd_create(tw_clock_id(settings->clock), TFD_CLOEXEC | TFD_NONBLOCK),
	};
	wheel->embedded = embedded;
	wheel->backend = &tw_embedded_backend;
	wheel->unshared = true;
	if (embedded->fd < 0)
		return -errno;

	err = tw_engine_init(&embedded->engine, settings, 0, tw_secret());
	if (!err && !(settings->flags & TWHEEL_NO_CELLS))
		err = tw_embedded_add_cells(wheel);
	return err ?: tw_embedded_info(wheel, &wheel->info);
}
