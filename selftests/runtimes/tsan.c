// SPDX-License-Identifier: GPL-2.0
/*
 * This program is built with ThreadSanitizer, and the library without. A report ends it.
 * Its own atomic operations are relaxed, so that only the library can order its accesses.
 */

#include "callbacks.h"

static int message;
static atomic_int replies;

const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}

static void reply(struct twheel_timer *timer, void *arg, uint64_t count)
{
	message++;
	atomic_fetch_add_explicit(&replies, 1, memory_order_relaxed);
}

static void await_replies(int count)
{
	while (atomic_load_explicit(&replies, memory_order_relaxed) < count)
		sleep_ns(MS);
	/* Let the callback end, so that a cancel has nothing to wait for. */
	sleep_ns(20 * MS);
}

TEST_F(wheel, a_start_comes_before_the_callback_and_a_cancel_after)
{
	struct twheel_timer *timer;

	OPEN_DISPATCHER();
	ASSERT_EQ(0, twheel_timer_new(&timer, D, reply, NULL));
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	for (int i = 1; i <= 3; i++) {
		message = 10 * i;
		ASSERT_EQ(0, twheel_timer_start(timer, 50 * MS, 0));
		await_replies(i);
		ASSERT_EQ(0, twheel_timer_cancel(timer));
		ASSERT_EQ(10 * i + 1, message);
	}
}

TEST_HARNESS_MAIN
