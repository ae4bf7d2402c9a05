// SPDX-License-Identifier: MIT
/* Every way into twheel. */

#include <errno.h>
#include <sys/epoll.h>

#include "bench.h"
#include "simulation.h"

#define BATCH	256

enum { EMBEDDED = 0x1, NO_CELLS = 0x2, WIDE = 0x4, CALLBACKS = 0x8 };

static struct twheel *the_wheel;
static struct twheel_dispatcher *dispatcher;
static struct twheel_timer **timers;
static uint64_t scatter = 1, gather = 1;
static int epoll_fd = -1;
static int64_t manual_now;

static void on_timer(struct twheel_timer *timer, void *number, uint64_t count)
{
	expired((uintptr_t)number);
}

static bool open_wheel(unsigned int variant, size_t count, int64_t only_delay)
{
	struct twheel_options options = {
		.backend = variant & EMBEDDED ? TWHEEL_BACKEND_EMBEDDED : TWHEEL_BACKEND_KERNEL,
		.flags = variant & NO_CELLS ? TWHEEL_NO_CELLS : 0,
		.direct_keys = count > 1 << 22 ? count : 0,
	};

	if (simulation.on) {
		simulation.manual = true;
		manual_now = simulation.now;
		options.clock = TWHEEL_CLOCK_MANUAL;
		options.start_ns = manual_now;
		options.tick_ns = simulation.tick_ns;
	}
	if (variant & WIDE) {
		scatter = SCATTER;
		gather = GATHER;
	}
	errno = -(variant & CALLBACKS ? twheel_dispatcher_open(&dispatcher, &options) :
					twheel_open(&the_wheel, &options));
	if (errno || !dispatcher)
		return !errno;

	the_wheel = twheel_dispatcher_wheel(dispatcher);
	timers = allocate(count, sizeof(*timers));
	for (uintptr_t i = 0; i < count; i++)
		require(!twheel_timer_new(&timers[i], dispatcher, on_timer, (void *)i));
	return true;
}

static __always_inline void play_singly(const struct step *step, const struct step *end,
					int64_t now, uint64_t multiplier, bool absolute)
{
	struct twheel *wheel = the_wheel;
	int results = 0;

	for (; step < end; step++) {
		uint64_t key = step->timer * multiplier;

		if (step->delay < 0)
			results |= twheel_cancel(wheel, key);
		else if (absolute)
			results |= twheel_add_at(wheel, key, now + step->delay);
		else
			results |= twheel_add(wheel, key, step->delay);
	}
	require(results >= 0);
}

static void play_absolute(const struct step *step, const struct step *end, int64_t now)
{
	play_singly(step, end, now, 1, true);
}

static void play_relative(const struct step *step, const struct step *end, int64_t now)
{
	play_singly(step, end, now, 1, false);
}

static void play_wide(const struct step *step, const struct step *end, int64_t now)
{
	play_singly(step, end, now, SCATTER, true);
}

static void play_batches(const struct step *step, const struct step *end, int64_t now)
{
	static struct twheel_op ops[BATCH];

	while (step < end) {
		int count = end - step < BATCH ? end - step : BATCH, results = 0;

		for (struct twheel_op *op = ops; op < ops + count; op++, step++) {
			op->key = step->timer * scatter;
			if (step->delay < 0) {
				op->opcode = TWHEEL_OP_CANCEL;
				op->flags = 0;
				op->time_ns = 0;
			} else {
				op->opcode = TWHEEL_OP_ADD;
				op->flags = TWHEEL_ABSOLUTE;
				op->time_ns = now + step->delay;
			}
		}
		require(twheel_submit(the_wheel, ops, count) == count);
		for (int i = 0; i < count; i++)
			results |= ops[i].result;
		require(results >= 0);
	}
}

static __always_inline void play_timers(const struct step *step, const struct step *end,
					int64_t now, bool absolute)
{
	struct twheel_timer **all = timers;
	int results = 0;

	for (; step < end; step++) {
		struct twheel_timer *timer = all[step->timer];

		if (step->delay < 0)
			results |= twheel_timer_cancel(timer);
		else if (absolute)
			results |= twheel_timer_start_at(timer, now + step->delay, 0);
		else
			results |= twheel_timer_start(timer, step->delay, 0);
	}
	require(results >= 0);
}

static void play_callbacks(const struct step *step, const struct step *end, int64_t now)
{
	play_timers(step, end, now, true);
}

static void play_relative_callbacks(const struct step *step, const struct step *end, int64_t now)
{
	play_timers(step, end, now, false);
}

/* As an event loop learns it. */
static bool readable(void)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_fd < 0) {
		epoll_fd = epoll_create1(0);
		require(!epoll_ctl(epoll_fd, EPOLL_CTL_ADD, twheel_fd(the_wheel), &event));
	}
	return epoll_wait(epoll_fd, &event, 1, 0);
}

/* On the manual clock, to block is to go straight to the next deadline. */
static void advance(bool block)
{
	if (block)
		require(twheel_next_deadline(the_wheel, &simulation.now) == 1);
	require(!twheel_advance(the_wheel, simulation.now - manual_now));
	manual_now = simulation.now;
}

/* Begin a turn of the loop. Returns whether to take events, and sets how long to wait. */
static bool begin_turn(bool block, int64_t *timeout)
{
	*timeout = block && !simulation.on ? TWHEEL_FOREVER : 0;
	if (!simulation.on)
		return block || readable();
	advance(block);
	return true;
}

static void collect_events(bool block)
{
	struct twheel_event events[BATCH];
	int64_t timeout;
	int count;

	if (!begin_turn(block, &timeout))
		return;
	do {
		count = twheel_wait(the_wheel, events, BATCH, timeout);
		for (int i = 0; i < count; i++)
			expired(events[i].key * gather);
		timeout = 0;
	} while (count == BATCH);
}

static void collect_callbacks(bool block)
{
	int64_t timeout;

	if (!begin_turn(block, &timeout))
		return;
	while (twheel_dispatch(dispatcher, timeout) == BATCH)
		timeout = 0;
}

/* A new dispatcher numbers its keys as the timers were made. */
static int64_t left(size_t timer)
{
	struct twheel_entry entry;

	if (twheel_query(the_wheel, timer * scatter, &entry) != 1)
		return NOT_PENDING;
	return entry.deadline - now_ns();
}

#define WAY(name, traits, variant, play) {					\
	name, (traits) | ((variant) & EMBEDDED ? 0 : NEEDS_MODULE) |		\
	      ((variant) & (WIDE | CALLBACKS) ? 0 : SMALL_KEYS),		\
	variant, open_wheel, play,						\
	(variant) & CALLBACKS ? collect_callbacks : collect_events, left,	\
}

const struct facility twheel_ways[] = {
	WAY("twheel", GROWS | MAIN_WAY | PACES, 0, play_absolute),
	WAY("twheel-relative", 0, 0, play_relative),
	WAY("twheel-batch", GROWS | MAIN_WAY, 0, play_batches),
	WAY("twheel-nocells", BURSTS_ONLY, NO_CELLS, play_absolute),
	WAY("twheel-nocells-batch", BURSTS_ONLY, NO_CELLS, play_batches),
	WAY("twheel-64", 0, WIDE, play_wide),
	WAY("twheel-64-batch", 0, WIDE, play_batches),
	WAY("twheel-callback", 0, CALLBACKS, play_callbacks),
	WAY("twheel-callback-relative", 0, CALLBACKS, play_relative_callbacks),
	WAY("embedded", MAIN_WAY | PACES, EMBEDDED, play_absolute),
	WAY("embedded-relative", BURSTS_ONLY, EMBEDDED, play_relative),
	WAY("embedded-batch", BURSTS_ONLY, EMBEDDED, play_batches),
	WAY("embedded-64", PACES, EMBEDDED | WIDE, play_wide),
	WAY("embedded-64-batch", 0, EMBEDDED | WIDE, play_batches),
	WAY("embedded-callback", BURSTS_ONLY | PACES, EMBEDDED | CALLBACKS, play_callbacks),
	WAY("embedded-callback-relative", BURSTS_ONLY, EMBEDDED | CALLBACKS,
	    play_relative_callbacks),
	{}
};
