// SPDX-License-Identifier: GPL-2.0
/*
 * What only a hook inside the dispatcher can show: its locking, a start or a cancel at
 * the worst moment of a fetch, and a wheel that is out of memory. The makefile leads the
 * dispatcher's calls to the hooked_*() functions here.
 */

#include "callbacks.h"

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define CAN_STEP
#include "stepping.h"
#endif

static atomic_int locks_taken, add_error;
static void (*before_lock)(void);
static void (*after_fetch)(void);
static void (*after_rearm)(void);
static thread_local bool is_rival;

static void run_once(void (**hook)(void))
{
	void (*function)(void) = *hook;

	*hook = NULL;
	if (function)
		function();
}

int hooked_pthread_mutex_lock(pthread_mutex_t *mutex)
{
#ifdef CAN_STEP
	/* What comes in between two steps needs this lock too. */
	stop_stepping();
#endif
	locks_taken++;
	if (is_rival)
		run_once(&before_lock);
	return pthread_mutex_lock(mutex);
}

int hooked_twheel_wait(struct twheel *wheel, struct twheel_event *events, size_t max,
		       int64_t timeout_ns)
{
	int count = twheel_wait(wheel, events, max, timeout_ns);

	run_once(&after_fetch);
	return count;
}

int hooked_twheel_apply(struct twheel *wheel, const struct twheel_op *op)
{
	return add_error ? add_error : twheel_apply(wheel, op);
}

int hooked_twheel_submit(struct twheel *wheel, struct twheel_op *ops, size_t count)
{
	for (size_t i = 0; i < count; i++)
		ops[i].result = hooked_twheel_apply(wheel, &ops[i]);
	run_once(&after_rearm);
	return count;
}

TEST_F(wheel, a_periodic_timer_outlasts_a_lack_of_memory)
{
	uint64_t total = 0;

	OPEN_MANUAL();
	started(add_up, &total, SEC, SEC);
	ADVANCE_TO(SEC);
	add_error = -EDQUOT;
	ASSERT_EQ(-EDQUOT, twheel_dispatch(D, 0));
	ASSERT_EQ(1, total);
	ADVANCE_TO(3 * SEC);
	ASSERT_EQ(-EDQUOT, twheel_dispatch(D, TWHEEL_FOREVER));
	add_error = 0;
	ASSERT_EQ(1, twheel_dispatch(D, TWHEEL_FOREVER));
	ASSERT_EQ(3, total);
	ADVANCE_TO(4 * SEC);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
}

TEST_F(wheel, a_timer_that_waits_for_memory_is_still_pending)
{
	struct twheel_timer *cancelled, *restarted;

	OPEN_MANUAL();
	cancelled = started(note, "c", 0, SEC);
	restarted = started(note, "r", 0, SEC);
	add_error = -ENOMEM;
	ASSERT_EQ(-ENOMEM, twheel_dispatch(D, 0));
	ASSERT_EQ(1, twheel_timer_cancel(cancelled));
	ASSERT_EQ(1, twheel_timer_start(restarted, HOUR, SEC));
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	ADVANCE_TO(HOUR);
	add_error = 0;
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_STREQ("crr", calls);
}

static void post(struct twheel_timer *timer, void *semaphore, uint64_t count)
{
	sem_post(semaphore);
}

TEST_F(wheel, the_thread_tries_again_for_memory)
{
	sem_t called;

	OPEN_MANUAL();
	sem_init(&called, 0, 0);
	started(post, &called, 0, SEC);
	add_error = -ENOMEM;
	ASSERT_EQ(0, twheel_dispatcher_start_thread(D));
	sem_wait(&called);
	ADVANCE_TO(SEC);
	sleep_ns(30 * MS);
	add_error = 0;
	sem_wait(&called);
	ASSERT_EQ(0, twheel_dispatcher_stop_thread(D));
}

/* Under ThreadSanitizer the dispatcher always takes its lock. */
#ifndef __SANITIZE_THREAD__
TEST_F(wheel, starting_and_cancelling_take_no_lock)
{
	struct twheel_timer *timers[2];

	OPEN_MANUAL();
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, twheel_timer_new(&timers[i], D, note, ""));
	for (int round = 1; round <= 3; round++) {
		for (int i = 0; i < 2; i++) {
			int64_t period = i * HOUR;

			locks_taken = 0;
			ASSERT_EQ(0, twheel_timer_cancel(timers[i]));
			ASSERT_EQ(0, twheel_timer_start(timers[i], 10 * SEC, period));
			/* A key that has no cell yet needs the engine, and for that the lock. */
			if (KEY(0) || (round == 1 && i == 0))
				locks_taken = 0;
			ASSERT_EQ(1, twheel_timer_start_at(timers[i], HOUR, period));
			ASSERT_EQ(1, twheel_timer_try_cancel(timers[i]));
			ASSERT_EQ(0, twheel_timer_start(timers[i], SEC, period));
			ASSERT_EQ(0, atomic_load(&locks_taken));
		}
		ADVANCE_TO(round * SEC);
		ASSERT_EQ(2, twheel_dispatch(D, 0));
		ASSERT_EQ(1, twheel_timer_cancel(timers[1]));
	}
}

/*
 * The rival is a thread that starts or cancels a timer. It is held up just before it
 * takes the dispatcher's lock, until the test lets it finish.
 */
static struct {
	pthread_t thread;
	struct gate gate;
	struct twheel_timer *timer;
	int64_t period;
	int (*call)(void);
	int result;
} rival;

static void hold_rival(void)
{
	wait_at_gate(NULL, &rival.gate, 1);
}

static void *rival_main(void *unused)
{
	is_rival = true;
	rival.result = rival.call();
	/* In case it took no lock. */
	run_once(&before_lock);
	return NULL;
}

static void launch_rival(void)
{
	gate_init(&rival.gate);
	before_lock = hold_rival;
	CHECK_EQ(0, pthread_create(&rival.thread, NULL, rival_main, NULL));
	sem_wait(&rival.gate.entered);
}

static void finish_rival(struct twheel_timer *timer, void *arg, uint64_t count)
{
	sem_post(&rival.gate.opened);
	pthread_join(rival.thread, NULL);
}

static int restart_for_an_hour(void)
{
	return twheel_timer_start_at(rival.timer, HOUR, rival.period);
}

static int cancel(void)
{
	return twheel_timer_cancel(rival.timer);
}

/* The rival's timer is due at one second, behind a callback that lets the rival finish. */
static void prepare_race(int (*call)(void), int64_t period)
{
	started(finish_rival, NULL, SEC, 0);
	rival.timer = started(note, "t", SEC, period);
	rival.period = period;
	rival.call = call;
	CHECK_EQ(0, twheel_advance(twheel_dispatcher_wheel(dispatcher), SEC));
}

TEST_F(wheel, a_cancel_during_the_fetch_withdraws_the_call)
{
	OPEN_MANUAL();
	for (int64_t period = 0; period <= SEC; period += SEC) {
		prepare_race(cancel, period);
		after_fetch = launch_rival;
		ASSERT_EQ(1, twheel_dispatch(D, 0));
		ASSERT_EQ(1, rival.result);
	}
	ADVANCE_TO(HOUR);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
}

TEST_F(wheel, a_cancel_after_the_rearm_withdraws_the_call)
{
	OPEN_MANUAL();
	prepare_race(cancel, SEC);
	after_rearm = launch_rival;
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	ASSERT_EQ(1, rival.result);
}

TEST_F(wheel, a_restart_during_the_fetch_withdraws_the_call)
{
	OPEN_MANUAL();
	for (int64_t period = 0; period <= SEC; period += SEC) {
		prepare_race(restart_for_an_hour, period);
		after_fetch = launch_rival;
		ASSERT_EQ(1, twheel_dispatch(D, 0));
		ASSERT_EQ(1, rival.result);
	}
	ADVANCE_TO(HOUR - 1);
	ASSERT_EQ(0, twheel_dispatch(D, 0));
	ADVANCE_TO(HOUR);
	ASSERT_EQ(2, twheel_dispatch(D, 0));
}

#endif /* __SANITIZE_THREAD__ */

#ifdef CAN_STEP
static struct twheel_timer *contested;
static int stepped_result, other_result;
static struct gate first_call;

static void step_through_start(void)
{
	stepped_result = twheel_timer_start_at(contested, HOUR, 0);
}

static void step_through_cancel(void)
{
	stepped_result = twheel_timer_cancel(contested);
}

/* Leave the timer's call due, behind one that the background thread is in. */
static void start_and_fetch(void)
{
	started(wait_at_gate, &first_call, MS, 0);
	other_result = twheel_timer_start(contested, 2 * MS, 0);
	CHECK_EQ(0, twheel_advance(twheel_dispatcher_wheel(dispatcher), 2 * MS));
	CHECK_EQ(0, twheel_dispatcher_start_thread(dispatcher));
	sem_wait(&first_call.entered);
}

/* Returns how many calls of the timer were made. */
static uint64_t finish_due_calls(uint64_t *total)
{
	uint64_t count;

	sem_post(&first_call.opened);
	CHECK_EQ(0, twheel_dispatcher_stop_thread(dispatcher));
	twheel_dispatch(dispatcher, 0);
	count = *total;
	*total = 0;
	return count;
}

TEST_F(wheel, a_start_at_any_step_meets_a_fetch)
{
	struct twheel_stats stats;
	uint64_t total = 0;

	OPEN_MANUAL();
	gate_init(&first_call);
	contested = started(add_up, &total, 0, 0);
	ASSERT_EQ(1, twheel_dispatch(D, 0));
	total = 0;
	for_each_step(steps, more) {
		more = interleave(step_through_start, start_and_fetch, steps);
		/* Whichever start came second found the first pending, and ended it. */
		ASSERT_EQ(1, stepped_result + other_result);
		ASSERT_EQ(other_result, finish_due_calls(&total));
		ASSERT_EQ(stepped_result, twheel_timer_cancel(contested));
		/* Counting ends the cancelled timer, so the next start is a first one again. */
		ASSERT_EQ(0, twheel_get_stats(W, &stats));
	}
}

TEST_F(wheel, a_cancel_at_any_step_meets_a_fetch)
{
	uint64_t total = 0;

	OPEN_MANUAL();
	gate_init(&first_call);
	ASSERT_EQ(0, twheel_timer_new(&contested, D, add_up, &total));
	for_each_step(steps, more) {
		ASSERT_EQ(0, twheel_timer_start_at(contested, HOUR, 0));
		more = interleave(step_through_cancel, start_and_fetch, steps);
		ASSERT_EQ(1, stepped_result);
		ASSERT_EQ(!other_result, finish_due_calls(&total));
	}
}

static void restart_itself(struct twheel_timer *timer, void *arg, uint64_t count)
{
	CHECK_EQ(0, twheel_timer_start_at(timer, HOUR, 0));
}

static void make_due_calls(void)
{
	uint64_t unused = 0;

	finish_due_calls(&unused);
}

/* The cell is vacant when the cancel begins, and armed once the call is over. */
TEST_F(wheel, a_cancel_at_any_step_meets_a_call_that_restarts_its_timer)
{
	OPEN_MANUAL();
	gate_init(&first_call);
	ASSERT_EQ(0, twheel_timer_new(&contested, D, restart_itself, NULL));
	for_each_step(steps, more) {
		start_and_fetch();
		more = interleave(step_through_cancel, make_due_calls, steps);
		ASSERT_EQ(1, stepped_result);
		ASSERT_EQ(0, twheel_timer_cancel(contested));
	}
}

static void restart_with_a_period(void)
{
	CHECK_EQ(1, twheel_timer_start_at(contested, SEC, HOUR));
}

/* The other start leaves the cell's word as it was. */
TEST_F(wheel, a_start_at_any_step_meets_a_change_of_period)
{
	for_each_step(steps, more) {
		uint64_t total = 0;

		OPEN_MANUAL();
		contested = started(add_up, &total, SEC, 0);
		more = interleave(step_through_start, restart_with_a_period, steps);
		ADVANCE_TO(SEC);
		if (!twheel_dispatch(D, 0)) {
			ADVANCE_TO(HOUR);
			ASSERT_EQ(1, twheel_dispatch(D, 0));
			ASSERT_EQ(0, twheel_timer_cancel(contested));
		}
		twheel_dispatcher_close(D);
		D = NULL;
		W = NULL;
	}
}

static void step_through_periodic_start(void)
{
	stepped_result = twheel_timer_start_at(contested, HOUR, SEC);
}

static void dispatch_for_some_seconds(void)
{
	for (int i = 0; i < 3; i++) {
		CHECK_EQ(0, twheel_advance(twheel_dispatcher_wheel(dispatcher), SEC));
		twheel_dispatch(dispatcher, 0);
	}
}

TEST_F(wheel, the_longest_period_is_not_taken_for_that_of_a_new_timer)
{
	for_each_step(steps, more) {
		uint64_t total = 0;

		OPEN_MANUAL();
		contested = started(add_up, &total, SEC, TWHEEL_FOREVER);
		more = interleave(step_through_periodic_start, dispatch_for_some_seconds, steps);
		ASSERT_EQ(1, stepped_result);
		ASSERT_GE(1, total);
		twheel_dispatcher_close(D);
		D = NULL;
		W = NULL;
	}
}
#endif /* CAN_STEP */

TEST_HARNESS_MAIN
