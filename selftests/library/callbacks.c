// SPDX-License-Identifier: GPL-2.0
/* Callback timers. In the "large" variants, all but the first have large keys. */

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "backends.h"
#include "syscalls.h"

#define D	(self->dispatcher)

#define OPEN_DISPATCHER(...) do {							\
	ASSERT_EQ(0, twheel_dispatcher_open(&D, OPTIONS(.direct_keys = !!KEY(0), __VA_ARGS__))); \
	W = twheel_dispatcher_wheel(D);							\
	ASSERT_EQ(variant->backend, twheel_backend(W));					\
	dispatcher = D;									\
} while (0)
#define OPEN_MANUAL(...)	OPEN_DISPATCHER(.clock = TWHEEL_CLOCK_MANUAL, __VA_ARGS__)

static struct twheel_dispatcher *dispatcher;
static char calls[1024];

static struct twheel_timer *started(twheel_callback *callback, void *arg, int64_t delay,
				    int64_t period)
{
	struct twheel_timer *timer;

	if (twheel_timer_new(&timer, dispatcher, callback, arg) ||
	    twheel_timer_start(timer, delay, period))
		abort();
	return timer;
}

static void note(struct twheel_timer *timer, void *letter, uint64_t count)
{
	strcat(calls, letter);
}

static void add_up(struct twheel_timer *timer, void *total, uint64_t count)
{
	*(uint64_t *)total += count;
}

TEST_F(wheel, one_shot_and_periodic)
{
	struct twheel_timer *once, *often;
	uint64_t total = 0;

	OPEN_MANUAL();
	once = started(note, "a", 10 * MS, 0);
	often = started(add_up, &total, 122 * MS, 100 * MS);
	ADVANCE_TO(10 * MS - 1);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	ADVANCE_TO(250 * MS);
	ASSERT_EQ(2, twheel_dispatch(D, 0));
	ASSERT_EQ(2, total);
	ADVANCE_TO(322 * MS - 1);
	ASSERT_EQ(0, twheel_dispatch(D, MS));
	ADVANCE_TO(322 * MS);
	ASSERT_EQ(1, twheel_dispatch(D, TWHEEL_FOREVER));

	ASSERT_EQ(0, twheel_timer_cancel(once));
	ASSERT_EQ(-EINVAL, twheel_timer_start(often, 0, -1));
	ASSERT_EQ(1, twheel_timer_start(often, HOUR, 0));
	ADVANCE_TO(2 * HOUR);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_EQ(0, twheel_timer_cancel(often));
	ASSERT_STREQ("a", calls);
	ASSERT_EQ(4, total);
	ASSERT_EQ(-EINVAL, twheel_timer_new(&once, D, NULL, NULL));
}

TEST_F(wheel, clock_face_periods_miss_nothing)
{
	static const int64_t periods[] = { 200 * MS, 300 * MS, 1500 * MS, 65 * SEC };
	uint64_t totals[4] = {};

	OPEN_MANUAL(.tick_ns = 100 * MS, .slots = { 10, 60, 10 });
	for (int i = 0; i < 4; i++)
		started(add_up, &totals[i], periods[i], periods[i]);
	for (int64_t now = 100 * MS; now <= scaled(3600) * SEC; now += 100 * MS) {
		ASSERT_EQ(0, twheel_advance(W, 100 * MS));
		twheel_dispatch(D, 0);
		for (int i = 0; i < 4; i++)
			REQUIRE_EQ(now / periods[i], totals[i]);
	}
}

static struct twheel_timer *victims[3];

static void meddle(struct twheel_timer *timer, void *arg, uint64_t count)
{
	strcat(calls, "m");
	if (calls[1]) {
		twheel_timer_free(timer);
		started(note, "r", 0, 0);
		return;
	}
	started(note, "n", 0, 0);
	strcat(calls, twheel_timer_cancel(victims[0]) == 1 ? "" : "!");
	strcat(calls, twheel_timer_start(victims[1], SEC, 0) == 1 ? "" : "!");
	twheel_timer_free(victims[2]);
	strcat(calls, twheel_timer_cancel(timer) == 1 ? "" : "!");
	strcat(calls, twheel_timer_start(timer, 100 * MS, HOUR) == 0 ? "" : "!");
	strcat(calls, twheel_dispatch(dispatcher, 0) == -EDEADLK ? "" : "!");
	strcat(calls, twheel_dispatcher_stop_thread(dispatcher) == -EDEADLK ? "" : "!");
}

TEST_F(wheel, a_callback_may_change_any_timer)
{
	OPEN_MANUAL(.tick_ns = 100 * MS, .slots = { 10, 60, 10 });
	started(meddle, NULL, SEC, SEC);
	victims[0] = started(note, "0", SEC, 100 * MS);
	victims[1] = started(note, "1", SEC, 0);
	victims[2] = started(note, "2", SEC, 0);
	started(note, "s", SEC, 0);
	ADVANCE_TO(SEC);
	ASSERT_EQ(2, twheel_dispatch(D, 0));
	ASSERT_STREQ("ms", calls);
	ADVANCE_TO(10 * HOUR);
	while (twheel_dispatch(D, 0))
		;
	ASSERT_STREQ("msnm1r", calls);
}

static void again_at_once(struct twheel_timer *timer, void *arg, uint64_t count)
{
	twheel_timer_start(timer, 0, 0);
}

TEST_F(wheel, one_dispatch_is_bounded)
{
	OPEN_MANUAL();
	started(again_at_once, NULL, 0, 0);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_TRUE(readable(twheel_fd(W)));
	for (int i = 0; i < 1000; i++)
		started(again_at_once, NULL, 0, 0);
	ASSERT_EQ(256, twheel_dispatch(D, 0));
}

TEST_F(wheel, equal_delays_run_in_the_order_started)
{
	char letters[][2] = { "a", "b", "c", "d", "e", "f" };
	struct twheel_timer *old[4];

	OPEN_MANUAL();
	/* Their keys are reused, with cells that are still open and filed in another order. */
	for (int i = 0; i < 4; i++)
		old[i] = started(note, "x", (i + 1) * MS, 0);
	for (int i = 0; i < 4; i++)
		twheel_timer_free(old[i]);
	for (int i = 0; i < 6; i++)
		started(note, letters[i], 700 * MS, 0);
	ADVANCE_TO(SEC);
	ASSERT_EQ(6, twheel_dispatch(D, 0));
	ASSERT_STREQ("abcdef", calls);
}

static int restart_busily(const struct twheel_options *options)
{
	struct twheel_timer *once, *often;
	int wrong = twheel_dispatcher_open(&dispatcher, options);
	size_t heap;

	once = started(note, "", SEC, 0);
	often = started(note, "", 0, SEC);
	wrong |= twheel_dispatch(dispatcher, 0) != 1;
	heap = mallinfo2().uordblks;
	be_traced();
	for (int i = 0; i < 100; i++)
		wrong |= twheel_timer_start(once, SEC + i, 0) != 1 ||
			 twheel_timer_start(often, SEC + i, SEC) != 1 ||
			 twheel_timer_cancel(once) != 1 ||
			 twheel_timer_start(once, SEC + i, 0) != 0;
	return end_traced(wrong || mallinfo2().uordblks != heap);
}

TEST_F(wheel, restarting_makes_no_system_call_and_no_allocation)
{
	ASSERT_EQ(0, count_syscalls(SPAWN(restart_busily(OPTIONS(.clock = TWHEEL_CLOCK_MANUAL)))));
}

static int use_as_child(struct twheel_timer *timer)
{
	int wrong = twheel_timer_start(timer, HOUR, 0) != -ECHILD ||
		    twheel_timer_cancel(timer) != -ECHILD ||
		    twheel_dispatch(dispatcher, 0) != -ECHILD;

	twheel_dispatcher_close(dispatcher);
	return wrong;
}

TEST_F(wheel, a_child_can_only_close)
{
	struct twheel_timer *timer;

	OPEN_MANUAL();
	timer = started(note, "a", MS, 0);
	ASSERT_EQ(0, reap(SPAWN(use_as_child(timer))));
	ADVANCE_TO(MS);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
}

struct slow {
	sem_t entered;
	atomic_int inside, calls;
	bool signals_blocked;
};

static void dawdle(struct twheel_timer *timer, void *arg, uint64_t count)
{
	struct slow *slow = arg;
	sigset_t blocked;

	slow->inside = 1;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	slow->signals_blocked = sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGUSR1);
	sem_post(&slow->entered);
	sleep_ns(30 * MS);
	twheel_timer_start(timer, 0, 0);
	slow->calls++;
	slow->inside = 0;
}

TEST_F(wheel, cancel_waits_for_a_callback_that_restarts_itself)
{
	struct slow slow = {};

	OPEN_DISPATCHER();
	sem_init(&slow.entered, 0, 0);
	for (int round = 0; round < 3; round++) {
		struct twheel_timer *timer = started(dawdle, &slow, MS, 0);
		int calls_at_cancel;

		ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
		ASSERT_EQ(-EALREADY, twheel_dispatcher_start_thread(D));
		sem_wait(&slow.entered);
		ASSERT_LE(0, twheel_timer_cancel(timer));
		ASSERT_EQ(0, slow.inside);
		calls_at_cancel = slow.calls;
		sleep_ns(50 * MS);
		ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
		ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
		ASSERT_EQ(calls_at_cancel, slow.calls);
		ASSERT_TRUE(slow.signals_blocked);
		sem_init(&slow.entered, 0, 0);
	}
}

static void hand_over(struct twheel_timer *timer, void *arg, uint64_t count)
{
	struct slow *slow = arg;

	sem_post(&slow->entered);
	sleep_ns(50 * MS);
	twheel_timer_free(timer);
	started(note, "s", HOUR, 0);
}

TEST_F(wheel, a_canceller_spares_the_successor_of_a_timer_that_frees_itself)
{
	struct twheel_timer *timer;
	struct slow slow = {};

	OPEN_MANUAL();
	sem_init(&slow.entered, 0, 0);
	timer = started(hand_over, &slow, 0, 0);
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	sem_wait(&slow.entered);
	ASSERT_EQ(0, twheel_timer_cancel(timer));
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
	ADVANCE_TO(HOUR);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
}

static void fork_here(struct twheel_timer *timer, void *child, uint64_t count)
{
	*(pid_t *)child = fork();
}

TEST_F(wheel, a_child_forked_by_a_callback_runs_no_more)
{
	pid_t child = -1;
	int ran;

	OPEN_MANUAL();
	started(fork_here, &child, 0, 0);
	started(note, "a", 0, 0);
	ran = twheel_dispatch(D, 0);
	if (!child)
		_exit(ran != -ECHILD || *calls);
	ASSERT_EQ(2, ran);
	ASSERT_EQ(0, reap(child));
}

static atomic_int late_calls, good_calls;

static void check_alive(struct twheel_timer *timer, void *alive, uint64_t count)
{
	atomic_fetch_add(*(bool *)alive ? &good_calls : &late_calls, 1);
}

static void *churn(void *seed)
{
	struct random random = random_seeded((uintptr_t)seed);
	bool *alive = malloc(sizeof(*alive));

	for (int i = 0; i < 300 || good_calls < 100; i++) {
		struct twheel_timer *timer;

		*alive = true;
		timer = started(check_alive, alive, 0, i % 2 * 20 * US);
		twheel_timer_start(timer, random_below(&random, 100 * US), i % 3 * 20 * US);
		sleep_ns(random_below(&random, 200 * US));
		twheel_timer_free(timer);
		*alive = false;
		sleep_ns(10 * US);
	}
	free(alive);
	return NULL;
}

TEST_F(wheel, no_callback_starts_after_its_cancel)
{
	pthread_t threads[2];

	OPEN_DISPATCHER(.tick_ns = 50 * US);
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	for (uintptr_t i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, churn, (void *)i);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	ASSERT_EQ(0, late_calls);
}

TEST_HARNESS_MAIN
