// SPDX-License-Identifier: MIT

#include <sys/timerfd.h>

#include "core/drain.h"
#include "core/reclaim.h"
#include "host.h"

static void tw_set_timerfd(int fd, s64 time)
{
	struct itimerspec value = { .it_value = tw_timespec(time == TWHEEL_NEVER ? 0 : time) };

	timerfd_settime(fd, TFD_TIMER_ABSTIME, &value, NULL);
}

/* Without the lock, and safe in a signal handler. */
void tw_embedded_stay_readable(struct tw_embedded *embedded)
{
	__atomic_store_n(&embedded->shut_down, true, __ATOMIC_SEQ_CST);
	tw_set_timerfd(embedded->fd, TW_AT_ONCE);
}

static void tw_await_readable(int fd)
{
	int state;

	/* A thread cancelled here would leave the wheel locked. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (tw_poll_until(fd, TWHEEL_NEVER) == -EINTR)
		;
	pthread_setcancelstate(state, NULL);
}

static s64 tw_next_run(const struct tw_engine *engine)
{
	if (engine->ready_count || tw_engine_has_work(engine))
		return TW_AT_ONCE;
	return tw_engine_is_manual(engine) ? TWHEEL_NEVER : tw_engine_next_work(engine);
}

/* The run moves earlier at any time, but later only once its time has come. */
static void tw_update_run_at(struct tw_embedded *embedded)
{
	struct tw_engine *engine = &embedded->engine;
	s64 next = tw_next_run(engine);

	if (next <= embedded->run_at) {
		embedded->run_at = next;
	} else if (embedded->run_at <= max(engine->now, TW_AT_ONCE)) {
		/* Writers have been logging on the strength of the earlier time. */
		tw_log_close(&engine->log);
		tw_drain(engine);
		embedded->run_at = tw_next_run(engine);
	}
}

static noinline void tw_update_fd(struct tw_embedded *embedded)
{
	s64 time;

	tw_update_run_at(embedded);
	time = min(embedded->run_at, embedded->tidy_at);
	if (time == embedded->armed)
		return;
	embedded->armed = time;
	tw_set_timerfd(embedded->fd, time);
	/* Either this sees the flag, or tw_embedded_stay_readable() sets the timerfd after us. */
	if (__atomic_load_n(&embedded->shut_down, __ATOMIC_SEQ_CST))
		tw_set_timerfd(embedded->fd, TW_AT_ONCE);
	/* Even a past time takes an interrupt to show, and our caller may poll next. */
	if (embedded->engine.ready_count)
		tw_await_readable(embedded->fd);
}

void tw_host_lock(struct tw_engine *engine)
{
	pthread_mutex_lock(&tw_embedded_of(engine)->lock);
}

void tw_host_unlock(struct tw_engine *engine)
{
	struct tw_embedded *embedded = tw_embedded_of(engine);
	s64 run_at = 0;

	if (embedded->watched) {
		tw_update_fd(embedded);
		if (!tw_engine_is_manual(engine))
			run_at = embedded->run_at;
	}
	tw_engine_open_log(engine, run_at);
	WRITE_ONCE(embedded->has_work, tw_engine_has_work(engine));
	pthread_mutex_unlock(&embedded->lock);
}

s64 tw_host_clock(const struct tw_engine *engine)
{
	s64 now = tw_embedded_clock(tw_embedded_of(engine));

	return min(now, TWHEEL_TIME_MAX);
}

/* The reader is a pointer to where the next event goes. */
unsigned int tw_host_deliver(void *reader, const struct twheel_event *events, unsigned int count)
{
	struct twheel_event **next = reader;

	*next = mempcpy(*next, events, count * sizeof(*events));
	return count;
}

/* No delivery is ever short. */
bool tw_host_fault_in(void *reader)
{
	return true;
}

bool tw_host_yield(void)
{
	return true;
}

void tw_host_tidy_later(struct tw_engine *engine)
{
	struct tw_embedded *embedded = tw_embedded_of(engine);

	if (atomic64_read(&embedded->tidy_at) != TWHEEL_NEVER)
		return;
	tw_host_lock(engine);
	atomic64_set(&embedded->tidy_at,
		     tw_embedded_clock(embedded) + TW_IDLE_PERIOD_SECONDS * TWHEEL_SEC);
	tw_host_unlock(engine);
}
