// SPDX-License-Identifier: GPL-2.0
/* Callbacks that throw C++ exceptions. */

#include "callbacks.h"
#include "throw.h"

TEST_F(wheel, the_other_due_calls_still_run_in_order)
{
	OPEN_MANUAL();
	started(note, "a", 0, 0);
	started(throw_exception, NULL, 0, 0);
	started(note, "b", 0, 0);
	started(throw_exception, NULL, 0, 0);
	started(note, "c", 0, 0);
	ASSERT_EQ(CAUGHT, dispatch_and_catch(D));
	ASSERT_TRUE(readable(twheel_fd(W)));
	started(note, "d", 0, 0);
	ASSERT_EQ(CAUGHT, dispatch_and_catch(D));
	ASSERT_EQ(1, dispatch_and_catch(D));
	ASSERT_EQ(1, dispatch_and_catch(D));
	ASSERT_STREQ("abcd", calls);
	ASSERT_FALSE(readable(twheel_fd(W)));
}

TEST_F(wheel, the_calls_left_over_can_be_cancelled)
{
	struct twheel_timer *timer;

	OPEN_MANUAL();
	started(throw_exception, NULL, 0, 0);
	timer = started(note, "a", 0, 0);
	ASSERT_EQ(CAUGHT, dispatch_and_catch(D));
	ASSERT_EQ(1, twheel_timer_cancel(timer));
	ASSERT_EQ(0, dispatch_and_catch(D));
	ASSERT_FALSE(readable(twheel_fd(W)));
}

static void *cancel_periodic(void *timer)
{
	CHECK_EQ(1, twheel_timer_cancel(timer));
	return NULL;
}

TEST_F(wheel, a_periodic_timer_goes_on_until_it_is_cancelled)
{
	struct twheel_timer *timer;
	pthread_t thread;

	OPEN_MANUAL();
	timer = started(throw_exception, NULL, SEC, SEC);
	for (int i = 1; i <= 3; i++) {
		ADVANCE_TO(i * SEC);
		ASSERT_EQ(CAUGHT, dispatch_and_catch(D));
	}
	ASSERT_EQ(0, pthread_create(&thread, NULL, cancel_periodic, timer));
	pthread_join(thread, NULL);
	ADVANCE_TO(HOUR);
	ASSERT_EQ(0, dispatch_and_catch(D));
}

TEST_HARNESS_MAIN
