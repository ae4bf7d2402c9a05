// SPDX-License-Identifier: MIT
/* libevent: a heap, or a queue when every delay is the same. */

#include <event2/event.h>
#include <event2/event_struct.h>

#include "bench.h"

static struct event_base *base;
static struct event *timers, player;
static const struct timeval *common_delay;
static const struct step *first_step, *end_step;

static struct timeval timeval_of(uint64_t ns)
{
	return (struct timeval){ ns / SEC, ns % SEC / 1000 };
}

static void on_timer(evutil_socket_t fd, short events, void *timer)
{
	expired((struct event *)timer - timers);
}

/* Only inside a callback does libevent use the loop's time instead of reading the clock. */
static void on_play(evutil_socket_t fd, short events, void *arg)
{
	for (const struct step *step = first_step, *end = end_step; step < end; step++) {
		struct timeval delay;

		if (step->delay < 0) {
			event_del(&timers[step->timer]);
		} else if (common_delay) {
			event_add(&timers[step->timer], common_delay);
		} else {
			delay = timeval_of(step->delay);
			event_add(&timers[step->timer], &delay);
		}
	}
	first_step = NULL;
	end_step = NULL;
}

static bool open_base(unsigned int variant, size_t count, int64_t only_delay)
{
	struct event_config *config = event_config_new();
	struct timeval delay = timeval_of(only_delay);

	event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK);
	base = event_base_new_with_config(config);
	common_delay = only_delay ? event_base_init_common_timeout(base, &delay) : NULL;
	timers = allocate(count, sizeof(*timers));
	for (size_t i = 0; i < count; i++)
		evtimer_assign(&timers[i], base, on_timer, &timers[i]);
	evtimer_assign(&player, base, on_play, NULL);
	return true;
}

static void collect(bool block)
{
	event_base_loop(base, block ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static void play(const struct step *step, const struct step *end, int64_t now)
{
	if (step == end)
		return;
	first_step = step;
	end_step = end;
	/* For one step, reading the clock is cheaper than a turn of the loop. */
	if (step + 1 == end) {
		on_play(-1, 0, NULL);
	} else {
		event_active(&player, EV_TIMEOUT, 0);
		collect(false);
	}
}

static int64_t left(size_t timer)
{
	struct timeval deadline, now;

	if (!evtimer_pending(&timers[timer], &deadline))
		return NOT_PENDING;
	evutil_gettimeofday(&now, NULL);
	return (deadline.tv_sec - now.tv_sec) * SEC + (deadline.tv_usec - now.tv_usec) * 1000;
}

const struct facility libevent_peers[] = {
	{ "libevent", PACES, 0, open_base, play, collect, left },
	{}
};
