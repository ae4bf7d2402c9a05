// SPDX-License-Identifier: MIT
/* libuv: a heap of pointers, in milliseconds. */

#include <uv.h>

#include "bench.h"

static uv_loop_t loop;
static uv_timer_t *timers;

static void on_timer(uv_timer_t *timer)
{
	expired(timer - timers);
}

static bool open_loop(unsigned int variant, size_t count, int64_t only_delay)
{
	require(!uv_loop_init(&loop));
	timers = allocate(count, sizeof(*timers));
	for (size_t i = 0; i < count; i++)
		uv_timer_init(&loop, &timers[i]);
	return true;
}

static void play(const struct step *step, const struct step *end, int64_t now)
{
	uv_update_time(&loop);
	for (; step < end; step++) {
		uv_timer_t *timer = &timers[step->timer];

		if (step->delay < 0)
			uv_timer_stop(timer);
		else
			uv_timer_start(timer, on_timer, (uint64_t)step->delay / MSEC, 0);
	}
}

static void collect(bool block)
{
	uv_run(&loop, block ? UV_RUN_ONCE : UV_RUN_NOWAIT);
}

static int64_t left(size_t timer)
{
	if (!uv_is_active((uv_handle_t *)&timers[timer]))
		return NOT_PENDING;
	uv_update_time(&loop);
	return uv_timer_get_due_in(&timers[timer]) * MSEC;
}

const struct facility libuv_peers[] = {
	{ "libuv", 0, 0, open_loop, play, collect, left },
	{}
};
