// SPDX-License-Identifier: MIT
/*
 * Nothing runs behind the program's back here. The timerfd becomes readable when
 * there is an event or work to do, and the next wait does that work.
 */

#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "arena.h"
#include "clock.h"
#include "core/cell.h"
#include "core/engine.h"
#include "core/settings.h"
#include "embedded.h"

/* Operations or events per lock hold. */
#define TW_BATCH	256
/* Each return to the event loop costs system calls, so a wait does many runs' work. */
#define TW_WAIT_BUDGET	(16 * TW_RUN_BUDGET)
/* For the timerfd: a time that has always come. Zero would disarm it. */
#define TW_AT_ONCE	1

/**
 * struct tw_embedded - a wheel inside the process
 * @lock: Guards @engine, @arena, @watched and @armed.
 * @engine: The timers. Its settings are constant.
 * @arena: The engine's pages.
 * @watched: Someone may be polling @fd. Until then it is not worth setting.
 * @armed: When @fd becomes, or became, readable.
 * @shut_down: @fd stays readable for good. Set without the lock, by a signal handler.
 * @fd: The timerfd.
 * @cells: A cell for each small key and one for the manual clock, or NULL.
 * @cells_size: In bytes.
 */
struct tw_embedded {
	pthread_mutex_t lock;
	struct tw_engine engine;
	struct tw_arena arena;
	bool watched;
	s64 armed;
	bool shut_down;
	int fd;
	struct twheel_cell *cells;
	size_t cells_size;
};

static bool tw_is_manual(const struct tw_embedded *embedded)
{
	return embedded->engine.settings.clock == TWHEEL_CLOCK_MANUAL;
}

static void tw_show_clock(struct tw_embedded *embedded)
{
	const struct tw_engine *engine = &embedded->engine;

	if (embedded->cells)
		tw_cell_set_visit(&embedded->cells[engine->settings.direct_keys], engine->now);
}

static void tw_read_clock(struct tw_embedded *embedded)
{
	struct tw_engine *engine = &embedded->engine;

	if (!tw_is_manual(embedded))
		tw_engine_set_time(engine, tw_clock_read(tw_clock_id(engine->settings.clock)));
}

static void tw_set_timerfd(int fd, s64 time)
{
	struct itimerspec value = { .it_value = tw_timespec(time == TWHEEL_NEVER ? 0 : time) };

	timerfd_settime(fd, TFD_TIMER_ABSTIME, &value, NULL);
}

static void tw_await_readable(int fd)
{
	int state;

	/* A thread cancelled here would leave the wheel locked. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (tw_poll_until(fd, TWHEEL_NEVER) == -EINTR)
		;
	pthread_setcancelstate(state, NULL);
}

/* With @anew, a descriptor that is readable for housekeeping gets a fresh edge. */
static noinline void tw_update_fd(struct tw_embedded *embedded, bool anew)
{
	const struct tw_engine *engine = &embedded->engine;
	s64 next = engine->ready_count ? engine->now : tw_engine_next_work(engine);
	bool was_due = embedded->armed <= max(engine->now, TW_AT_ONCE);

	if (next <= engine->now)
		next = TW_AT_ONCE;
	else if (tw_is_manual(embedded))
		next = TWHEEL_NEVER;
	if (was_due ? next == TW_AT_ONCE && !anew : next >= embedded->armed)
		return;

	embedded->armed = next;
	tw_set_timerfd(embedded->fd, next);
	/* Either this sees the flag, or tw_shut_down() sets the timerfd after us. */
	if (__atomic_load_n(&embedded->shut_down, __ATOMIC_SEQ_CST))
		tw_set_timerfd(embedded->fd, TW_AT_ONCE);
	/* Even a past time takes an interrupt to show, and our caller may poll next. */
	if (engine->ready_count)
		tw_await_readable(embedded->fd);
}

static void tw_lock(struct tw_embedded *embedded)
{
	pthread_mutex_lock(&embedded->lock);
}

static void tw_unlock(struct tw_embedded *embedded)
{
	if (embedded->watched)
		tw_update_fd(embedded, false);
	pthread_mutex_unlock(&embedded->lock);
}

int tw_embedded_fd(struct tw_embedded *embedded)
{
	tw_lock(embedded);
	embedded->watched = true;
	tw_unlock(embedded);
	return embedded->fd;
}

struct twheel_cell *tw_embedded_cells(const struct tw_embedded *embedded)
{
	return embedded->cells;
}

static int tw_shut_down(struct tw_embedded *embedded)
{
	__atomic_store_n(&embedded->shut_down, true, __ATOMIC_SEQ_CST);
	tw_set_timerfd(embedded->fd, TW_AT_ONCE);
	return 0;
}

static void tw_apply(struct tw_embedded *embedded, struct twheel_op *ops, unsigned int count,
		     bool adds)
{
	unsigned int done = 0;

	tw_lock(embedded);
	if (adds)
		tw_read_clock(embedded);
	while ((done += tw_engine_apply(&embedded->engine, ops + done, count - done, 0)) < count) {
		void *page = tw_arena_page(&embedded->arena);

		if (page)
			tw_engine_give_page(&embedded->engine, page);
		else
			ops[done++].result = -ENOMEM;
	}
	tw_unlock(embedded);
}

static int tw_batch(struct tw_embedded *embedded, const struct twheel_batch_args *args)
{
	struct twheel_op *ops = (void *)(uintptr_t)args->ops;

	for (u32 done = 0; done < args->count; done += TW_BATCH)
		tw_apply(embedded, ops + done, min(args->count - done, TW_BATCH), true);
	return args->count;
}

static unsigned int tw_take(struct tw_embedded *embedded, struct twheel_event *events,
			    unsigned int max)
{
	struct tw_engine *engine = &embedded->engine;
	unsigned int total = 0, count;
	bool more;

	do {
		tw_lock(embedded);
		tw_read_clock(embedded);
		count = tw_engine_peek(engine, events + total, min(max - total, TW_BATCH), 0);
		tw_engine_consume(engine, count);
		total += count;
		if (total < max && !engine->ready_count &&
		    tw_engine_next_work(engine) <= engine->now)
			tw_engine_run(engine, TW_WAIT_BUDGET);
		more = engine->ready_count || tw_engine_behind(engine);
		if (embedded->watched)
			tw_update_fd(embedded, !more);
		pthread_mutex_unlock(&embedded->lock);
	} while (more && total < max);
	return total;
}

static int tw_wait(struct tw_embedded *embedded, const struct twheel_wait_args *args)
{
	s64 end = tw_timeout_end(args->timeout_ns);
	int result;

	if (!args->count)
		return -EINVAL;
	do {
		if (__atomic_load_n(&embedded->shut_down, __ATOMIC_SEQ_CST))
			return -ESHUTDOWN;
		result = tw_take(embedded, (void *)(uintptr_t)args->events, args->count);
	} while (!result && end && (result = tw_poll_until(tw_embedded_fd(embedded), end)) > 0);
	return result;
}

static int tw_advance(struct tw_embedded *embedded, s64 delta)
{
	struct tw_engine *engine = &embedded->engine;
	int err = tw_engine_advance(engine, delta);

	if (err)
		return err;
	tw_show_clock(embedded);
	while (tw_engine_next_work(engine) <= engine->now) {
		tw_engine_run(engine, TW_WAIT_BUDGET);
		pthread_mutex_unlock(&embedded->lock);
		tw_lock(embedded);
	}
	return 0;
}

static int tw_list(const struct tw_engine *engine, struct twheel_list_args *args)
{
	if (!args->count)
		return -EINVAL;
	return tw_engine_list(engine, &args->cursor, (void *)(uintptr_t)args->entries, args->count,
			      0);
}

static int tw_info(struct tw_embedded *embedded, struct twheel_info *info)
{
	*info = (struct twheel_info){
		.settings = embedded->engine.settings,
		.now = embedded->engine.now,
		.map_size = embedded->cells_size,
		.cell_format = embedded->cells ? TWHEEL_CELL_FORMAT : 0,
		.flags = TWHEEL_INFO_FIXED,
	};
	return 0;
}

static int tw_locked_ioctl(struct tw_embedded *embedded, unsigned int cmd, void *arg)
{
	struct tw_engine *engine = &embedded->engine;

	/* Show what a wheel with an hrtimer would have done by now. */
	tw_read_clock(embedded);
	if (tw_engine_behind(engine))
		tw_engine_run(engine, TW_WAIT_BUDGET);

	switch (cmd) {
	case TWHEEL_IOC_INFO:
		return tw_info(embedded, arg);
	case TWHEEL_IOC_ADVANCE:
		return tw_advance(embedded, *(s64 *)arg);
	case TWHEEL_IOC_QUERY:
		return tw_engine_query(engine, arg, 0);
	case TWHEEL_IOC_LIST:
		return tw_list(engine, arg);
	case TWHEEL_IOC_NEXT:
		return tw_engine_next_due(engine, arg, 0);
	case TWHEEL_IOC_STATS:
		tw_engine_stats(engine, arg);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

/* The arguments are the library's own, so what only it fills in is not checked. */
int tw_embedded_ioctl(struct tw_embedded *embedded, unsigned int cmd, void *arg)
{
	struct twheel_op *op = arg;
	int result;

	switch (cmd) {
	case TWHEEL_IOC_ADD:
	case TWHEEL_IOC_CANCEL:
		tw_apply(embedded, op, 1, cmd == TWHEEL_IOC_ADD);
		return op->result;
	case TWHEEL_IOC_BATCH:
		return tw_batch(embedded, arg);
	case TWHEEL_IOC_WAIT:
		return tw_wait(embedded, arg);
	case TWHEEL_IOC_WAKE:
		return tw_shut_down(embedded);
	default:
		tw_lock(embedded);
		result = tw_locked_ioctl(embedded, cmd, arg);
		tw_unlock(embedded);
		return result;
	}
}

static int tw_embedded_init(struct tw_embedded *embedded, const struct twheel_settings *settings)
{
	u64 secret;

	embedded->fd = timerfd_create(tw_clock_id(settings->clock), TFD_CLOEXEC | TFD_NONBLOCK);
	/* Without the flag, a program started early in boot would block here. */
	if (embedded->fd < 0 || getrandom(&secret, sizeof(secret), GRND_INSECURE) < 0)
		return -errno;
	if (tw_engine_init(&embedded->engine, settings, 0, secret))
		return -ENOMEM;
	if (settings->flags & TWHEEL_NO_CELLS)
		return 0;

	embedded->cells_size = (settings->direct_keys + 1) * sizeof(struct twheel_cell);
	embedded->cells = tw_map_zeroed(embedded->cells_size);
	if (!embedded->cells)
		return -ENOMEM;
	embedded->engine.store.flat_cells = embedded->cells;
	tw_show_clock(embedded);
	return 0;
}

/* After a failure too, the caller closes what it is given. */
int tw_embedded_open(struct tw_embedded **embedded, struct twheel_settings *settings)
{
	int err = tw_settings_complete(settings);

	if (err)
		return err;
	*embedded = malloc(sizeof(**embedded));
	if (!*embedded)
		return -ENOMEM;
	**embedded = (struct tw_embedded){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.armed = TWHEEL_NEVER,
	};
	return tw_embedded_init(*embedded, settings);
}

/* Takes no lock: in a forked child, a thread that is gone may hold it. */
void tw_embedded_close(struct tw_embedded *embedded)
{
	tw_engine_destroy(&embedded->engine);
	tw_arena_free(&embedded->arena);
	if (embedded->cells)
		munmap(embedded->cells, embedded->cells_size);
	if (embedded->fd >= 0)
		close(embedded->fd);
	free(embedded);
}
