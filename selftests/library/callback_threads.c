// SPDX-License-Identifier: GPL-2.0
/* Callback timers among threads: waiting, stopping and cancellation. */

#include "callbacks.h"

/* A thread that makes one call. */
struct caller {
	pthread_t thread;
	atomic_int tid;
	int (*call)(void *arg);
	void *arg;
	int result;
};

static void *caller_main(void *arg)
{
	struct caller *caller = arg;

	caller->tid = gettid();
	caller->result = caller->call(caller->arg);
	pthread_testcancel();
	return NULL;
}

/* Returns once the call has blocked. */
static void block_in(struct caller *caller, int (*call)(void *arg), void *arg)
{
	*caller = (struct caller){ .call = call, .arg = arg };
	CHECK_EQ(0, pthread_create(&caller->thread, NULL, caller_main, caller));
	while (!caller->tid)
		sleep_ns(MS);
	await_sleep(caller->tid);
}

/* The call's result, or -ECANCELED if the thread was cancelled. */
static int finish(struct caller *caller)
{
	void *status;

	pthread_join(caller->thread, &status);
	return status == PTHREAD_CANCELED ? -ECANCELED : caller->result;
}

static int dispatch_forever(void *unused)
{
	return twheel_dispatch(dispatcher, TWHEEL_FOREVER);
}

static int stop_thread(void *unused)
{
	return twheel_dispatcher_stop_thread(dispatcher);
}

static int close_dispatcher(void *unused)
{
	twheel_dispatcher_close(dispatcher);
	return 0;
}

static int cancel_timer(void *timer)
{
	return twheel_timer_cancel(timer);
}

/* Have the background thread wait at @gate, in the callback of the timer that is returned. */
static struct twheel_timer *hold_thread(struct gate *gate, int64_t period)
{
	struct twheel_timer *timer = started(wait_at_gate, gate, 0, period);

	gate_init(gate);
	CHECK_EQ(0, twheel_dispatcher_start_thread(dispatcher));
	sem_wait(&gate->entered);
	return timer;
}

struct slow {
	sem_t entered;
	atomic_int inside, calls;
};

static void dawdle(struct twheel_timer *timer, void *arg, uint64_t count)
{
	struct slow *slow = arg;

	slow->inside = 1;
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
		ASSERT_EQ(1, twheel_timer_cancel(timer));
		ASSERT_EQ(0, atomic_load(&slow.inside));
		calls_at_cancel = slow.calls;
		sleep_ns(50 * MS);
		ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
		ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
		ASSERT_EQ(calls_at_cancel, atomic_load(&slow.calls));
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

TEST_F(wheel, try_cancel_does_not_wait_for_the_callback)
{
	struct twheel_timer *timer;
	struct gate gate;

	OPEN_MANUAL();
	timer = hold_thread(&gate, SEC);
	ASSERT_EQ(-EBUSY, twheel_timer_try_cancel(timer));
	ASSERT_EQ(1, twheel_timer_try_cancel(started(note, "x", 0, 0)));
	sem_post(&gate.opened);
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
	ADVANCE_TO(HOUR);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	ASSERT_EQ(0, twheel_timer_try_cancel(timer));
}

TEST_F(wheel, a_dispatch_waits_for_its_turn_only_until_its_timeout)
{
	struct gate gate;
	int64_t start;

	OPEN_MANUAL();
	hold_thread(&gate, 0);
	started(note, "a", 0, 0);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	start = now_ns();
	ASSERT_EQ(0, twheel_dispatch(D, 20 * MS));
	ASSERT_GE(now_ns() - start, 20 * MS);
	ASSERT_STREQ("", calls);
	sem_post(&gate.opened);
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
}

TEST_F(wheel, a_waiting_dispatch_gets_the_next_turn)
{
	struct caller first, second;
	struct gate gate;

	OPEN_MANUAL();
	gate_init(&gate);
	started(wait_at_gate, &gate, 0, 0);
	block_in(&first, dispatch_forever, NULL);
	sem_wait(&gate.entered);
	started(note, "a", 0, 0);
	block_in(&second, dispatch_forever, NULL);
	ASSERT_STREQ("", calls);
	sem_post(&gate.opened);
	ASSERT_EQ(1, finish(&first));
	ASSERT_EQ(1, finish(&second));
	ASSERT_STREQ("a", calls);
}

#define BACKLOG	300

static struct twheel_timer *backlog[BACKLOG];
static intptr_t backlog_ran;

static void run_in_order(struct twheel_timer *timer, void *number, uint64_t count)
{
	CHECK_EQ(backlog_ran++, (intptr_t)number);
}

/* Have the background thread wait at @gate, with more due behind it than one dispatch takes. */
static void hold_thread_before_backlog(struct gate *gate)
{
	gate_init(gate);
	started(wait_at_gate, gate, 0, 0);
	for (intptr_t i = 0; i < BACKLOG; i++)
		backlog[i] = started(run_in_order, (void *)i, 0, i % 2 * HOUR);
	CHECK_EQ(0, twheel_dispatcher_start_thread(dispatcher));
	sem_wait(&gate->entered);
}

TEST_F(wheel, a_stop_leaves_the_backlog_pending_and_in_order)
{
	struct caller stopper;
	struct gate gate;

	OPEN_MANUAL();
	hold_thread_before_backlog(&gate);
	block_in(&stopper, stop_thread, NULL);
	sem_post(&gate.opened);
	ASSERT_EQ(0, finish(&stopper));
	ASSERT_EQ(0, backlog_ran);

	ASSERT_EQ(1, twheel_timer_cancel(backlog[0]));
	backlog_ran++;
	while (readable(twheel_fd(W)))
		ASSERT_LT(0, twheel_dispatch(D, 0));
	ASSERT_EQ(BACKLOG, backlog_ran);
}

TEST_F(wheel, a_close_begins_none_of_the_backlog)
{
	struct caller closer;
	struct gate gate;

	OPEN_MANUAL();
	hold_thread_before_backlog(&gate);
	D = NULL;
	W = NULL;
	block_in(&closer, close_dispatcher, NULL);
	sem_post(&gate.opened);
	ASSERT_EQ(0, finish(&closer));
	ASSERT_EQ(0, backlog_ran);
}

TEST_F(wheel, a_stop_does_not_wait_for_another_threads_callback)
{
	struct caller loop;
	struct gate gate;

	OPEN_MANUAL();
	gate_init(&gate);
	started(wait_at_gate, &gate, 0, 0);
	block_in(&loop, dispatch_forever, NULL);
	sem_wait(&gate.entered);
	started(note, "a", 0, 0);
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	sleep_ns(30 * MS);
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
	sem_post(&gate.opened);
	ASSERT_EQ(1, finish(&loop));
}

/* TSan stops seeing the locks of a thread that is cancelled inside sem_wait(). */
static void be_cancelled_after_gate(struct twheel_timer *timer, void *gate, uint64_t count)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	wait_at_gate(timer, gate, count);
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	pthread_testcancel();
}

TEST_F(wheel, a_thread_cancelled_in_a_callback_leaves_the_rest_pending)
{
	struct caller loop, canceller;
	struct twheel_timer *timer;
	struct gate gate;

	OPEN_MANUAL();
	gate_init(&gate);
	timer = started(be_cancelled_after_gate, &gate, 0, 0);
	started(note, "a", 0, 0);
	started(note, "b", 0, 0);
	block_in(&loop, dispatch_forever, NULL);
	sem_wait(&gate.entered);
	block_in(&canceller, cancel_timer, timer);
	pthread_cancel(loop.thread);
	sem_post(&gate.opened);
	ASSERT_EQ(-ECANCELED, finish(&loop));
	ASSERT_EQ(0, finish(&canceller));

	ASSERT_TRUE(readable(twheel_fd(W)));
	ASSERT_EQ(2, twheel_dispatch(D, 0));
	ASSERT_STREQ("ab", calls);
}

TEST_F(wheel, a_thread_is_cancelled_while_it_waits_for_a_timer)
{
	struct caller loop;

	OPEN_MANUAL();
	block_in(&loop, dispatch_forever, NULL);
	pthread_cancel(loop.thread);
	ASSERT_EQ(-ECANCELED, finish(&loop));
	started(note, "a", 0, 0);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
}

TEST_F(wheel, a_thread_is_cancelled_while_it_waits_for_its_turn)
{
	struct caller loop;
	struct gate gate;

	OPEN_MANUAL();
	hold_thread(&gate, 0);
	block_in(&loop, dispatch_forever, NULL);
	pthread_cancel(loop.thread);
	ASSERT_EQ(-ECANCELED, finish(&loop));
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	sem_post(&gate.opened);
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
}

static void *dispatch_when_cancelled(void *ran)
{
	pthread_cancel(pthread_self());
	started(note, "a", 0, 0);
	*(int *)ran = twheel_dispatch(dispatcher, 0);
	return NULL;
}

TEST_F(wheel, a_pending_cancellation_does_not_act_inside_a_fetch)
{
	pthread_t thread;
	int ran = 0;

	OPEN_MANUAL();
	/* From now on an embedded wheel has its descriptor to keep up as well. */
	ASSERT_FALSE(readable(twheel_fd(W)));
	ASSERT_EQ(0, pthread_create(&thread, NULL, dispatch_when_cancelled, &ran));
	pthread_join(thread, NULL);
	ASSERT_EQ(1, ran);
}

static void *open_when_cancelled(void *options)
{
	struct twheel_dispatcher *opened;

	pthread_cancel(pthread_self());
	CHECK_EQ(0, twheel_dispatcher_open(&opened, options));
	twheel_dispatcher_close(opened);
	return NULL;
}

TEST_F(wheel, a_pending_cancellation_does_not_act_inside_an_open)
{
	struct twheel_options options = { .backend = variant->backend };
	struct caller opener = {};

	ASSERT_EQ(0, pthread_create(&opener.thread, NULL, open_when_cancelled, &options));
	ASSERT_EQ(0, finish(&opener));
}

TEST_F(wheel, a_thread_cancelled_in_a_stop_finishes_it)
{
	struct caller stopper;
	struct gate gate;

	OPEN_MANUAL();
	hold_thread(&gate, 0);
	block_in(&stopper, stop_thread, NULL);
	pthread_cancel(stopper.thread);
	await_sleep(stopper.tid);
	sem_post(&gate.opened);
	ASSERT_EQ(-ECANCELED, finish(&stopper));
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
}

TEST_F(wheel, a_thread_cancelled_in_a_cancel_finishes_it)
{
	struct caller canceller;
	struct gate gate;

	OPEN_MANUAL();
	block_in(&canceller, cancel_timer, hold_thread(&gate, SEC));
	pthread_cancel(canceller.thread);
	await_sleep(canceller.tid);
	sem_post(&gate.opened);
	ASSERT_EQ(-ECANCELED, finish(&canceller));
	ASSERT_EQ(1, canceller.result);
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
}

static void exit_thread(struct twheel_timer *timer, void *entered, uint64_t count)
{
	sem_post(entered);
	pthread_exit(NULL);
}

TEST_F(wheel, a_stop_reports_a_callback_that_ended_the_thread)
{
	sem_t entered;

	OPEN_MANUAL();
	sem_init(&entered, 0, 0);
	started(exit_thread, &entered, 0, 0);
	started(note, "a", 0, 0);
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	sem_wait(&entered);
	ASSERT_EQ(-ECANCELED, twheel_dispatcher_stop_thread(D));
	ASSERT_EQ(1, twheel_dispatch(D, 0));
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

	/* The sleeps grow, so that a slow machine gets to its calls too. */
	for (int i = 0; i < 300 || good_calls < 100; i++) {
		struct twheel_timer *timer;

		*alive = true;
		timer = started(check_alive, alive, 0, i % 2 * 20 * US);
		twheel_timer_start(timer, random_below(&random, 100 * US), i % 3 * 20 * US);
		sleep_ns(random_below(&random, (200 + i) * US));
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
	ASSERT_EQ(0, atomic_load(&late_calls));
}

static void count_call(struct twheel_timer *timer, void *total, uint64_t count)
{
	atomic_fetch_add((atomic_long *)total, 1);
}

/* The deadlines are close, so that starts and cancels keep meeting the timer as it expires. */
TEST_F(wheel, each_start_ends_exactly_once)
{
	struct random random = random_seeded(1);
	struct twheel_timer *timer;
	long starts = 0, withdrawn = 0;
	atomic_long ran = 0;

	OPEN_DISPATCHER(.tick_ns = 10 * US);
	ASSERT_EQ(0, twheel_timer_new(&timer, D, count_call, &ran));
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	for (; starts < scaled(5000) || ran < 100; starts++) {
		int64_t now = twheel_now(W), until = now + random_below(&random, 100 * US);
		int result = twheel_timer_start_at(timer, now + 30 * US, 0);

		ASSERT_LE(0, result);
		withdrawn += result;
		while (twheel_now(W) < until)
			;
		if (starts % 4 == 0)
			withdrawn += twheel_timer_cancel(timer);
		/* On one processor, the other thread runs only when this one sleeps. */
		if (starts % 16 == 1)
			sleep_ns(starts < scaled(5000) ? 100 * US : starts * US);
	}
	withdrawn += twheel_timer_cancel(timer);
	ASSERT_EQ(starts, ran + withdrawn);
}

#define SHARED_TIMERS	64

static struct twheel_timer *shared_timers[SHARED_TIMERS];
/* For each, its starts less its calls and the starts and cancels that found it pending. */
static atomic_long open_starts[SHARED_TIMERS];

static void end_start(struct twheel_timer *timer, void *open, uint64_t count)
{
	atomic_fetch_sub((atomic_long *)open, 1);
}

static void *start_and_cancel(void *seed)
{
	struct random random = random_seeded((uintptr_t)seed);
	/* An emulated processor spends most of its time on such fine ticks. */
	int64_t end = now_ns() + 2 * SEC;

	for (long step = 0; step < 100000 && now_ns() < end; step++) {
		size_t i = random_below(&random, SHARED_TIMERS);
		int64_t delay = 1 + random_below(&random, 30 * US);

		if (step % 8)
			open_starts[i] += 1 - twheel_timer_start(shared_timers[i], delay, 0);
		else
			open_starts[i] -= twheel_timer_cancel(shared_timers[i]);
		if (step % 256 == 0)
			sleep_ns(10 * US);
	}
	return NULL;
}

/* There are more timers than one hold of the wheel's lock hands over. */
TEST_F(wheel, each_start_ends_exactly_once_when_threads_share_timers)
{
	pthread_t threads[2];

	OPEN_DISPATCHER(.tick_ns = 10 * US);
	for (int i = 0; i < SHARED_TIMERS; i++)
		REQUIRE_EQ(0, twheel_timer_new(&shared_timers[i], D, end_start, &open_starts[i]));
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		REQUIRE_EQ(0, pthread_create(&threads[i], NULL, start_and_cancel, (void *)i));
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < SHARED_TIMERS; i++) {
		int was_pending = twheel_timer_cancel(shared_timers[i]);

		ASSERT_EQ(was_pending, atomic_load(&open_starts[i]));
	}
}

TEST_HARNESS_MAIN
