// SPDX-License-Identifier: MIT
/* libev: a 4-heap, used in the two fastest ways that its manual gives. */

#include <ev.h>

#include "bench.h"

static struct ev_loop *the_loop;
static ev_timer *timers;

/* The lazy idiom notes each new deadline, and moves the timer only once it has fired. */
static struct lazy {
	int64_t wanted;
	int64_t armed;
} *lazy;

static int64_t collected_at;

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
	ev_timer_stop(loop, timer);
	expired(timer - timers);
}

static void arm(struct ev_loop *loop, ev_timer *timer, int64_t delay)
{
	timer->repeat = delay * (1.0 / SEC);
	ev_timer_again(loop, timer);
}

static void on_lazy_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
	struct lazy *times = &lazy[timer - timers];

	if (times->wanted > times->armed && times->wanted > collected_at) {
		times->armed = times->wanted;
		arm(loop, timer, times->wanted - collected_at);
	} else {
		times->armed = INT64_MAX;
		on_timer(loop, timer, events);
	}
}

static bool open_loop(unsigned int is_lazy, size_t count, int64_t only_delay)
{
	the_loop = ev_loop_new(EVBACKEND_EPOLL);
	timers = allocate(count, sizeof(*timers));
	lazy = is_lazy ? allocate(count, sizeof(*lazy)) : NULL;
	for (size_t i = 0; i < count; i++) {
		ev_init(&timers[i], is_lazy ? on_lazy_timer : on_timer);
		if (is_lazy)
			lazy[i].armed = INT64_MAX;
	}
	return true;
}

static void play(const struct step *step, const struct step *end, int64_t now)
{
	struct ev_loop *loop = the_loop;
	ev_timer *all = timers;

	ev_now_update(loop);
	for (; step < end; step++) {
		if (step->delay < 0)
			ev_timer_stop(loop, &all[step->timer]);
		else
			arm(loop, &all[step->timer], step->delay);
	}
}

static void play_lazily(const struct step *step, const struct step *end, int64_t now)
{
	ev_now_update(the_loop);
	for (; step < end; step++) {
		struct lazy *times = &lazy[step->timer];

		times->wanted = now + step->delay;
		if (step->delay < 0) {
			times->armed = INT64_MAX;
			ev_timer_stop(the_loop, &timers[step->timer]);
		} else if (times->wanted < times->armed) {
			times->armed = times->wanted;
			arm(the_loop, &timers[step->timer], step->delay);
		}
	}
}

static void collect(bool block)
{
	collected_at = lazy ? now_ns() : 0;
	ev_run(the_loop, block ? EVRUN_ONCE : EVRUN_NOWAIT);
}

static int64_t left(size_t timer)
{
	if (!ev_is_active(&timers[timer]))
		return NOT_PENDING;
	ev_now_update(the_loop);
	return lazy ? lazy[timer].wanted - now_ns() :
		      ev_timer_remaining(the_loop, &timers[timer]) * SEC;
}

const struct facility libev_peers[] = {
	{ "libev", MAIN_WAY | PACES, false, open_loop, play, collect, left },
	{ "libev-lazy", 0, true, open_loop, play_lazily, collect, left },
	{}
};
