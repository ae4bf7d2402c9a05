// SPDX-License-Identifier: GPL-2.0
/* Callback timers, signals and fork(). */

#include <sys/time.h>

#include "callbacks.h"

static int use_as_child(struct twheel_timer *timer)
{
	struct twheel_timer *other;

	CHECK_EQ(-ECHILD, twheel_timer_new(&other, dispatcher, note, ""));
	CHECK_EQ(-ECHILD, twheel_timer_start(timer, HOUR, 0));
	CHECK_EQ(-ECHILD, twheel_timer_start(timer, 0, 0));
	CHECK_EQ(-ECHILD, twheel_timer_start_at(timer, HOUR, 0));
	CHECK_EQ(-ECHILD, twheel_timer_cancel(timer));
	CHECK_EQ(-ECHILD, twheel_timer_try_cancel(timer));
	CHECK_EQ(-ECHILD, twheel_dispatch(dispatcher, 0));
	CHECK_EQ(-ECHILD, twheel_dispatcher_start_thread(dispatcher));
	CHECK_EQ(-ECHILD, twheel_fd(twheel_dispatcher_wheel(dispatcher)));
	twheel_timer_free(timer);
	twheel_dispatcher_close(dispatcher);
	return 0;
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
	if (!child) {
		CHECK_EQ(-ECHILD, ran);
		CHECK_EQ(0, strlen(calls));
		_exit(0);
	}
	ASSERT_EQ(2, ran);
	ASSERT_EQ(0, reap(child));
}

static sem_t done;

/* Run @callback on the background thread. It must post "done". */
static void run_on_thread(twheel_callback *callback)
{
	sem_init(&done, 0, 0);
	started(callback, NULL, 0, 0);
	CHECK_EQ(0, twheel_dispatcher_start_thread(dispatcher));
	sem_wait(&done);
	CHECK_EQ(0, twheel_dispatcher_stop_thread(dispatcher));
}

static bool blocked(int signal)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signal);
}

static void check_thread_mask(struct twheel_timer *timer, void *arg, uint64_t count)
{
	CHECK_EQ(true, blocked(SIGINT));
	CHECK_EQ(true, blocked(SIGUSR1));
	CHECK_EQ(false, blocked(SIGSEGV));
	CHECK_EQ(false, blocked(SIGBUS));
	CHECK_EQ(false, blocked(SIGFPE));
	CHECK_EQ(false, blocked(SIGILL));
	CHECK_EQ(false, blocked(SIGTRAP));
	CHECK_EQ(false, blocked(SIGSYS));
	sem_post(&done);
}

TEST_F(wheel, the_thread_blocks_all_signals_but_faults)
{
	OPEN_MANUAL();
	run_on_thread(check_thread_mask);
	ASSERT_FALSE(blocked(SIGINT));
}

static char *guard_page;
static atomic_int faults;

static void unprotect(int signal)
{
	faults++;
	mprotect(guard_page, 1, PROT_READ | PROT_WRITE);
}

static void touch_guard_page(struct twheel_timer *timer, void *arg, uint64_t count)
{
	*guard_page = 1;
	sem_post(&done);
}

TEST_F(wheel, a_fault_on_the_thread_runs_the_programs_handler)
{
	OPEN_MANUAL();
	guard_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	signal(SIGSEGV, unprotect);
	run_on_thread(touch_guard_page);
	ASSERT_EQ(1, atomic_load(&faults));
}

static int check_program_mask(void)
{
	CHECK_EQ(false, blocked(SIGINT));
	CHECK_EQ(false, blocked(SIGTERM));
	CHECK_EQ(true, blocked(SIGUSR2));
	return 0;
}

static void fork_a_command(struct twheel_timer *timer, void *arg, uint64_t count)
{
	CHECK_EQ(0, reap(SPAWN(check_program_mask())));
	CHECK_EQ(true, blocked(SIGINT));
	sem_post(&done);
}

TEST_F(wheel, a_child_of_the_thread_gets_the_programs_mask)
{
	sigset_t mask;

	OPEN_MANUAL();
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	run_on_thread(fork_a_command);

	/* A child of any other thread keeps that thread's mask. */
	pthread_sigmask(SIG_UNBLOCK, &mask, NULL);
	ASSERT_EQ(false, reap(SPAWN(blocked(SIGUSR2))));
}

TEST_F(wheel, a_signal_ends_the_wait_for_a_timer)
{
	struct itimerval often = { .it_interval.tv_usec = 20000, .it_value.tv_usec = 20000 };

	OPEN_MANUAL();
	catch_signal(SIGALRM, SA_RESTART);
	setitimer(ITIMER_REAL, &often, NULL);
	ASSERT_EQ(-EINTR, twheel_dispatch(D, TWHEEL_FOREVER));
	signal(SIGALRM, SIG_IGN);
}

TEST_HARNESS_MAIN
