/* SPDX-License-Identifier: GPL-2.0 */
/* For tests of callback timers. In the "large" variants, they have large keys. */
#ifndef TEST_CALLBACKS_H
#define TEST_CALLBACKS_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "backends.h"

#define D	(self->dispatcher)

#define OPEN_DISPATCHER(...) do {							\
	ASSERT_EQ(0, twheel_dispatcher_open(&D, OPTIONS(.direct_keys = !!KEY(0), __VA_ARGS__))); \
	W = twheel_dispatcher_wheel(D);							\
	ASSERT_EQ(variant->backend, twheel_backend(W));					\
	dispatcher = D;									\
	if (KEY(0))									\
		use_up_the_small_key();							\
} while (0)
#define OPEN_MANUAL(...)	OPEN_DISPATCHER(.clock = TWHEEL_CLOCK_MANUAL, __VA_ARGS__)

static struct twheel_dispatcher *dispatcher;
static char calls[1024];

static inline struct twheel_timer *started(twheel_callback *callback, void *arg, int64_t delay,
					   int64_t period)
{
	struct twheel_timer *timer;

	CHECK_EQ(0, twheel_timer_new(&timer, dispatcher, callback, arg));
	CHECK_EQ(0, twheel_timer_start(timer, delay, period));
	return timer;
}

static inline void note(struct twheel_timer *timer, void *letter, uint64_t count)
{
	strcat(calls, letter);
}

static inline void use_up_the_small_key(void)
{
	struct twheel_timer *unused;

	CHECK_EQ(0, twheel_timer_new(&unused, dispatcher, note, ""));
}

static inline void add_up(struct twheel_timer *timer, void *total, uint64_t count)
{
	*(uint64_t *)total += count;
}

/* Where a callback waits until the test lets it go on. */
struct gate {
	sem_t entered;
	sem_t opened;
};

static inline void gate_init(struct gate *gate)
{
	sem_init(&gate->entered, 0, 0);
	sem_init(&gate->opened, 0, 0);
}

static inline void wait_at_gate(struct twheel_timer *timer, void *arg, uint64_t count)
{
	struct gate *gate = arg;

	sem_post(&gate->entered);
	sem_wait(&gate->opened);
}

#endif /* TEST_CALLBACKS_H */
