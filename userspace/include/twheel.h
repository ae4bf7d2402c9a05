/* SPDX-License-Identifier: MIT */
/*
 * libtwheel: millions of timers behind one file descriptor.
 *
 * Calls return 0 or a count, else a negative errno. All but twheel_close() and
 * twheel_dispatcher_close() are thread-safe. Times are signed 64-bit nanoseconds.
 * The structures and constants shared with the kernel are in <linux/twheel.h>.
 *
 * Any call that reaches the wheel can also give -ENOMEM; -EDQUOT at the user's
 * cap on memory; -EACCES if the wheel was not opened for it; or -ECHILD in a
 * forked child, if the wheel is embedded or a dispatcher's. With a module older
 * than the library, what that module lacks gives -EOPNOTSUPP.
 *
 * A key below the wheel's direct_keys is small, and any other is large. Most calls
 * on one-shot timers make no system call: they change the timer's cell, which is
 * 16 bytes of memory shared with the kernel.
 */
#ifndef TWHEEL_H
#define TWHEEL_H

#include <stddef.h>
#include <stdint.h>

#include <linux/twheel.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TWHEEL_USEC	INT64_C(1000)
#define TWHEEL_MSEC	INT64_C(1000000)
#define TWHEEL_SEC	INT64_C(1000000000)

#define TWHEEL_BACKEND_KERNEL	0	/* /dev/twheel */
#define TWHEEL_BACKEND_EMBEDDED	1	/* the same engine, inside this process */
#define TWHEEL_BACKEND_AUTO	2	/* embedded only if /dev/twheel does not exist */

/* For the flags of twheel_options: open a named wheel only to query and list it. */
#define TWHEEL_READ_ONLY	0x10000u

struct twheel;
struct twheel_dispatcher;
struct twheel_timer;

/**
 * struct twheel_options - which wheel to open; zero is the default
 * @name: Open /dev/twheel-NAME rather than a new wheel. Settings that are not
 *	zero must then agree with it.
 * @backend: A TWHEEL_BACKEND_* value. Default: the kernel.
 * @clock: A TWHEEL_CLOCK_* value. Default: monotonic.
 * @flags: TWHEEL_NO_CELLS and TWHEEL_READ_ONLY.
 * @direct_keys: Keys below this are small: they index a table, and are started
 *	without a system call. Default 2^22, at most 2^26.
 * @max_timers: The most timers that may be pending. Setting it makes starting and
 *	cancelling take a system call. Default: no such limit.
 * @tick_ns: 10 us to 1 h. Default 1 ms.
 * @start_ns: The manual clock's first reading, not negative.
 * @slots: Slots per level, lowest first, each 2 to 4096, ended by 0.
 *	Default 256, 64, 64, 64, 64.
 * @reserved: Zero.
 */
struct twheel_options {
	const char *name;
	uint32_t backend;
	uint32_t clock;
	uint32_t flags;
	uint32_t direct_keys;
	uint32_t max_timers;
	int64_t tick_ns;
	int64_t start_ns;
	uint16_t slots[8];
	uint64_t reserved[8];
};

/**
 * twheel_open() - make a wheel, or open a named one
 * @wheel: Set to the handle, or to NULL on failure.
 * @options: NULL for the defaults.
 *
 * The wheel's descriptor is close-on-exec. After fork(), parent and child share
 * a kernel wheel, and each closes its own handle.
 *
 * Return: 0; -ENOENT if the module is not loaded or there is no such name;
 * -EACCES if the node's permissions forbid it; -EMFILE at the user's cap on
 * wheels; -EINVAL for a bad option, or one that the named wheel disagrees with;
 * -EOPNOTSUPP for a clock that the module is too old for.
 */
int twheel_open(struct twheel **wheel, const struct twheel_options *options);

/**
 * twheel_attach() - get a handle for an inherited or passed descriptor
 * @wheel: Set to the handle, or to NULL on failure.
 * @fd: A kernel wheel. The handle takes a duplicate. Settings that are not yet
 *	fixed become the defaults.
 *
 * A handle follows its process into a new time namespace across fork(). After
 * setns(), attach a new one.
 *
 * Return: 0; -EBADF or -ENOTTY if @fd is not a kernel wheel.
 */
int twheel_attach(struct twheel **wheel, int fd);

/**
 * twheel_open_error() - explain why a wheel could not be opened
 * @error: What twheel_open() or twheel_dispatcher_open() returned.
 *
 * Return: A constant message for people, with advice where there is any.
 */
const char *twheel_open_error(int error);

/**
 * twheel_shutdown() - end this handle's waits
 * @wheel: The handle.
 *
 * From now on twheel_wait() gives -ESHUTDOWN, also in threads that are blocked in
 * it. Timers and other handles are untouched. An embedded wheel's descriptor stays
 * readable. Safe in a signal handler. It must have returned before twheel_close().
 */
void twheel_shutdown(struct twheel *wheel);

/**
 * twheel_close() - free a handle
 * @wheel: NULL, or a handle that no other thread is using.
 *
 * The wheel and its timers end with its last handle, descriptor or name.
 */
void twheel_close(struct twheel *wheel);

/**
 * twheel_fd() - the descriptor to poll
 * @wheel: The handle, which keeps the descriptor.
 *
 * When it is readable, call twheel_wait() until that gives 0. An embedded wheel's
 * descriptor can be readable with no event behind it, and is only for polling.
 *
 * Return: The descriptor.
 */
int twheel_fd(const struct twheel *wheel);

/**
 * twheel_backend() - say which backend a handle got
 * @wheel: The handle.
 *
 * Return: TWHEEL_BACKEND_KERNEL or TWHEEL_BACKEND_EMBEDDED.
 */
int twheel_backend(const struct twheel *wheel);

/**
 * twheel_now() - read the wheel's clock
 * @wheel: The handle.
 *
 * Return: The time, on the scale of deadlines. It cannot fail, in a forked child
 * either.
 */
int64_t twheel_now(const struct twheel *wheel);

/**
 * twheel_add() - start a one-shot timer, or move it
 * @wheel: The handle.
 * @key: Names the timer. A pending timer with this key is replaced, and an expiry
 *	of it that nobody has read is withdrawn.
 * @delay_ns: From now. Zero or less is due at once; TWHEEL_NEVER, never.
 *
 * The timer is due on the first tick at or after its deadline. New timers keep the
 * order of adding within a tick. One that is moved, or added again soon after a
 * cancel, may come anywhere within its tick.
 *
 * Moving a one-shot timer later makes no system call, unless it has expired.
 * Starting a small key's timer, or moving any earlier, makes a system call about
 * once in 256 times, and whenever the timer is due before the wheel would next
 * wake up.
 *
 * Return: 1 if a timer with that key was pending, 0 if none was; -ENOSPC past
 * max_timers.
 */
int twheel_add(struct twheel *wheel, uint64_t key, int64_t delay_ns);

/**
 * twheel_add_at() - start a one-shot timer for a given time, or move it
 * @wheel: The handle.
 * @key: As for twheel_add().
 * @deadline_ns: On the clock of twheel_now().
 *
 * This is the fastest way to add, since it does not read the clock.
 *
 * Return: As for twheel_add().
 */
int twheel_add_at(struct twheel *wheel, uint64_t key, int64_t deadline_ns);

/**
 * twheel_add_periodic() - start a timer that repeats until it is cancelled
 * @wheel: The handle.
 * @key: As for twheel_add().
 * @delay_ns: Until the first deadline.
 * @period_ns: Between deadlines; positive.
 *
 * It does not drift. Missed periods become one event, with their count.
 *
 * Return: As for twheel_add(); -EINVAL for a bad period.
 */
int twheel_add_periodic(struct twheel *wheel, uint64_t key, int64_t delay_ns, int64_t period_ns);

/**
 * twheel_add_lease() - start a timer that comes back unless it is acknowledged
 * @wheel: The handle.
 * @key: As for twheel_add().
 * @delay_ns: Until the first deadline.
 * @lease_ns: How long after each event is read the next is due; positive.
 *
 * The reader of an event ends the timer with twheel_acknowledge().
 *
 * Return: As for twheel_add(); -EINVAL for a bad lease.
 */
int twheel_add_lease(struct twheel *wheel, uint64_t key, int64_t delay_ns, int64_t lease_ns);

/**
 * twheel_move() - give a pending timer a new deadline, and keep its lease or period
 * @wheel: The handle.
 * @key: The timer. Its earlier events can no longer acknowledge or renew it, and
 *	its attempts are counted from 1 again.
 * @delay_ns: As for twheel_add().
 *
 * Return: 1; -ENOENT if the key is not pending.
 */
int twheel_move(struct twheel *wheel, uint64_t key, int64_t delay_ns);

/**
 * twheel_cancel() - end a timer
 * @wheel: The handle.
 * @key: The timer. An expiry of it that nobody has read is withdrawn.
 *
 * Cancelling a pending one-shot timer makes no system call, unless it has expired
 * or is never due, or the wheel has max_timers or has just run out of memory.
 *
 * Return: 1 if a timer with that key was pending, 0 if none was.
 */
int twheel_cancel(struct twheel *wheel, uint64_t key);

/**
 * twheel_acknowledge() - end the lease or periodic timer that gave an event
 * @wheel: The handle.
 * @event: From twheel_wait(); any event that the timer has given since it was
 *	last added or moved. One that the caller made up, with only a key and a
 *	deadline, is matched as by TWHEEL_IF_DEADLINE.
 *
 * Return: 1; -ENOENT if the timer has ended already; -ESTALE, leaving it alone,
 * if the key has been added again or moved.
 */
int twheel_acknowledge(struct twheel *wheel, const struct twheel_event *event);

/**
 * twheel_renew() - extend the lease on an event
 * @wheel: The handle.
 * @event: From twheel_wait(). It can still be acknowledged, or renewed again.
 * @lease_ns: How long from now the next event is due; positive. Later events come
 *	at the timer's own lease again.
 *
 * Return: 1; -ENOENT and -ESTALE as for twheel_acknowledge(); -EINVAL for a bad
 * @lease_ns, or an event that is not a lease timer's.
 */
int twheel_renew(struct twheel *wheel, const struct twheel_event *event, int64_t lease_ns);

/**
 * twheel_clear() - end every timer
 * @wheel: The handle. Other handles, and those who wait on them, carry on.
 *
 * A timer that is added during the call may survive it.
 *
 * Return: 0.
 */
int twheel_clear(struct twheel *wheel);

/**
 * twheel_apply() - add or cancel, on conditions
 * @wheel: The handle.
 * @op: See twheel(4). Its result field is not used.
 *
 * Return: As for twheel_add(); -EINVAL for a malformed @op. If a condition fails:
 * -ENOENT for TWHEEL_IF_PENDING, -EEXIST for TWHEEL_IF_ABSENT, -EALREADY for
 * TWHEEL_IF_EARLIER, -ENOENT or -ETIME for TWHEEL_IF_NOT_DUE, and -ENOENT or
 * -ESTALE for TWHEEL_IF_DEADLINE and TWHEEL_IF_TOKEN.
 */
int twheel_apply(struct twheel *wheel, const struct twheel_op *op);

/**
 * twheel_submit() - add and cancel many timers, with as few system calls as it can
 * @wheel: The handle.
 * @ops: Carried out in order, each atomically. Each gets its own result, as from
 *	twheel_apply(), and one that fails does not stop the rest.
 * @count: How many.
 *
 * Return: How many were looked at: @count, up to INT_MAX. Fewer, or a negative
 * errno if that would be none, when the wheel cannot be reached.
 */
int twheel_submit(struct twheel *wheel, struct twheel_op *ops, size_t count);

/**
 * twheel_wait() - take events
 * @wheel: The handle.
 * @events: Filled in tick order. Each event goes to exactly one caller.
 * @max: The room in @events; at least 1.
 * @timeout_ns: How long to wait for the first, in real time. Zero or less does
 *	not block. TWHEEL_FOREVER has no limit.
 *
 * With a positive timeout it may act on a thread's cancellation, and always does
 * while it blocks. A thread that is cancelled there has taken no event.
 *
 * Return: The number of events, 0 on timeout; -EINTR if a signal handler ran;
 * -ESHUTDOWN after twheel_shutdown().
 */
int twheel_wait(struct twheel *wheel, struct twheel_event *events, size_t max, int64_t timeout_ns);

/**
 * twheel_advance() - move the manual clock
 * @wheel: The handle.
 * @delta_ns: Zero or more.
 *
 * All that is due can be read when it returns.
 *
 * Return: 0; -EOPNOTSUPP for another clock; -EINVAL for a negative step; -ERANGE
 * for one past TWHEEL_TIME_MAX.
 */
int twheel_advance(struct twheel *wheel, int64_t delta_ns);

/**
 * twheel_query() - look at one timer
 * @wheel: The handle.
 * @key: The timer.
 * @entry: Filled in if it is pending. May be NULL.
 *
 * Return: 1 if it is pending, 0 if not.
 */
int twheel_query(struct twheel *wheel, uint64_t key, struct twheel_entry *entry);

/**
 * twheel_list() - look at the pending timers, some at a time
 * @wheel: The handle.
 * @cursor: Zero at first, then as the last call left it.
 * @entries: Filled in no particular order.
 * @max: The room in @entries; at least 1.
 *
 * The wheel may change between calls. A key that stays pending throughout is
 * listed exactly once.
 *
 * Return: The number of entries; 0 at the end.
 */
int twheel_list(struct twheel *wheel, uint64_t *cursor, struct twheel_entry *entries, size_t max);

/**
 * twheel_next_deadline() - say when the next event will be readable
 * @wheel: The handle.
 * @time_ns: Set to the tick on which the earliest timer is due, to the present
 *	if that has come, or to TWHEEL_NEVER. Advancing a manual clock to that
 *	time gives an event.
 *
 * When the earliest timer has been moved or cancelled, this looks through the
 * others in its slot.
 *
 * Return: 1, or 0 if no timer will ever be due.
 */
int twheel_next_deadline(struct twheel *wheel, int64_t *time_ns);

/**
 * twheel_get_info() - read a wheel's settings
 * @wheel: The handle.
 * @info: See twheel(4).
 *
 * Return: 0.
 */
int twheel_get_info(struct twheel *wheel, struct twheel_info *info);

/**
 * twheel_get_stats() - read a wheel's statistics
 * @wheel: The handle.
 * @stats: See twheel(4). An embedded wheel has no hrtimer or worker to count.
 *
 * It takes time in proportion to the number of timers.
 *
 * Return: 0.
 */
int twheel_get_stats(struct twheel *wheel, struct twheel_stats *stats);

/**
 * twheel_publish() - give a wheel the node /dev/twheel-NAME
 * @wheel: A kernel wheel, which then lives until its name is removed.
 * @name: 1 to 63 of [A-Za-z0-9_-].
 * @mode: The node's permissions. Zero means 0600.
 *
 * Return: 0; -EPERM without CAP_SYS_ADMIN; -EEXIST if the name is taken; -EINVAL
 * for a bad name or mode; -EOPNOTSUPP for an embedded wheel.
 */
int twheel_publish(struct twheel *wheel, const char *name, unsigned int mode);

/**
 * twheel_unpublish() - remove the node /dev/twheel-NAME
 * @name: As given to twheel_publish(). Open handles keep working.
 *
 * Return: 0; -EPERM without CAP_SYS_ADMIN; -ENOENT if there is no such name;
 * -EINVAL for a bad name.
 */
int twheel_unpublish(const char *name);

/**
 * twheel_version() - the version of the library in use
 *
 * Return: What TWHEEL_VERSION was when the library was built.
 */
const char *twheel_version(void);

/**
 * typedef twheel_callback - what a callback timer runs
 * @timer: The timer. The function may start, cancel or free it, or any other.
 * @arg: As given to twheel_timer_new().
 * @count: How many periods this call stands for; 1 unless some were missed.
 *
 * A C++ exception from a callback passes through twheel_dispatch() to its caller.
 * On the background thread nothing catches it, so it ends the program. A callback's
 * thread may also be cancelled, or exit. In each case that call counts as made, a
 * periodic timer goes on, and the other due calls stay pending, in order, for the
 * next dispatch. Do not leave a callback by longjmp().
 *
 * A callback may fork. If it returns in the child, no other callback runs there.
 *
 * Of the calls on a dispatcher and its timers, only twheel_dispatch() is a
 * cancellation point, and none is safe in a signal handler.
 */
typedef void twheel_callback(struct twheel_timer *timer, void *arg, uint64_t count);

/**
 * twheel_dispatcher_open() - make a wheel for callback timers
 * @dispatcher: Set to the dispatcher, or to NULL on failure.
 * @options: As for twheel_open(), but without a name.
 *
 * Functions belong to one process, so a forked child can only close it.
 *
 * Return: As for twheel_open().
 */
int twheel_dispatcher_open(struct twheel_dispatcher **dispatcher,
			   const struct twheel_options *options);

/**
 * twheel_dispatcher_close() - stop a dispatcher's thread, and free it and its timers
 * @dispatcher: NULL, or one that no other thread of yours is using. Not from one
 *	of its callbacks.
 *
 * It waits for a callback that is running on the background thread. No other begins.
 */
void twheel_dispatcher_close(struct twheel_dispatcher *dispatcher);

/**
 * twheel_dispatcher_wheel() - the wheel under a dispatcher
 * @dispatcher: Keeps the wheel, and owns its keys and its events.
 *
 * Return: A handle for twheel_fd(), twheel_now(), twheel_advance() and the calls
 * that only look. Those that change timers or take events give -EACCES. Do not
 * close it.
 */
struct twheel *twheel_dispatcher_wheel(const struct twheel_dispatcher *dispatcher);

/**
 * twheel_dispatch() - run callbacks that are due
 * @dispatcher: The dispatcher. Its callbacks run one at a time.
 * @timeout_ns: How long to wait for the first, as for twheel_wait().
 *
 * One call runs at most 256 callbacks, and none that it did not find due when it
 * began. In an event loop, call it once whenever the descriptor is readable,
 * level-triggered. To end a wait from another thread, start a timer.
 *
 * While another thread is running this dispatcher's callbacks, the call waits for
 * its turn, but no longer than @timeout_ns. A signal does not end that wait. The
 * call is a cancellation point whenever it waits, and cancellation loses no timer.
 *
 * Return: How many ran; -EINTR if a signal handler ran while it waited for a timer,
 * even with SA_RESTART; -EDEADLK from a callback. -ENOMEM, -EDQUOT or -ENOSPC means
 * that the due callbacks ran, but the wheel has no room for a periodic timer's next
 * deadline. That timer is still pending and each dispatch tries again, so call
 * again soon, whether or not the descriptor is readable.
 */
int twheel_dispatch(struct twheel_dispatcher *dispatcher, int64_t timeout_ns);

/**
 * twheel_dispatcher_start_thread() - run callbacks on a background thread
 * @dispatcher: The dispatcher.
 *
 * The thread blocks all signals but those of faults: SIGSEGV, SIGBUS, SIGFPE,
 * SIGILL, SIGTRAP and SIGSYS. A child that a callback makes with fork() gets the
 * mask that the caller has now. posix_spawn(), system() and popen() run no fork
 * handlers, so their children inherit the thread's mask: to avoid that, use
 * posix_spawnattr_setsigmask().
 *
 * Return: 0; -EALREADY if it is running; -EDEADLK from a callback; or why no
 * thread could be made.
 */
int twheel_dispatcher_start_thread(struct twheel_dispatcher *dispatcher);

/**
 * twheel_dispatcher_stop_thread() - end the background thread, and wait for it
 * @dispatcher: The dispatcher. Its timers stay pending.
 *
 * A callback that is running on the thread finishes, and no other begins there.
 *
 * Return: 0, also if there was no thread; -EDEADLK from a callback; -ECANCELED if
 * a callback had cancelled or exited the thread; or the error of twheel_dispatch()
 * that had ended it. A lack of room does not end it.
 */
int twheel_dispatcher_stop_thread(struct twheel_dispatcher *dispatcher);

/**
 * twheel_timer_new() - make a callback timer, not yet started
 * @timer: Set to the timer, or to NULL on failure.
 * @dispatcher: Runs it.
 * @callback: The function.
 * @arg: Its argument.
 *
 * Return: 0; -EINVAL if @callback is NULL.
 */
int twheel_timer_new(struct twheel_timer **timer, struct twheel_dispatcher *dispatcher,
		     twheel_callback *callback, void *arg);

/**
 * twheel_timer_start() - start a callback timer, or restart it
 * @timer: The timer. A call that was due but has not begun is withdrawn.
 * @delay_ns: Until the first call, as for twheel_add().
 * @period_ns: Zero for one call, else the time between calls.
 *
 * Timers started once with equal delays run in the order started. A start needs a
 * system call only when twheel_add() would, or when it changes the period. It takes
 * the dispatcher's lock only then, or if a callback is due or running.
 *
 * Return: 1 if it was pending, 0 if not; -EINVAL for a negative period; -ENOSPC
 * past max_timers.
 */
int twheel_timer_start(struct twheel_timer *timer, int64_t delay_ns, int64_t period_ns);

/**
 * twheel_timer_start_at() - start a callback timer for a given time, or restart it
 * @timer: As for twheel_timer_start().
 * @deadline_ns: Of the first call, on the clock of twheel_now().
 * @period_ns: Zero for one call, else the time between calls.
 *
 * This is the fastest way to restart, since it does not read the clock.
 *
 * Return: As for twheel_timer_start().
 */
int twheel_timer_start_at(struct twheel_timer *timer, int64_t deadline_ns, int64_t period_ns);

/**
 * twheel_timer_cancel() - stop a callback timer
 * @timer: The timer, which can be started again.
 *
 * After this returns the callback does not start. If it is running on another
 * thread, this waits for it, so its argument can then be freed; hold no lock that
 * the callback takes, or else use twheel_timer_try_cancel(). It takes the
 * dispatcher's lock only if a callback is due or running, or it needs a system call.
 *
 * Return: 1 if it was pending, 0 if not. After a wait, that is as the callback left it.
 */
int twheel_timer_cancel(struct twheel_timer *timer);

/**
 * twheel_timer_try_cancel() - stop a callback timer without waiting for its callback
 * @timer: The timer, which can be started again.
 *
 * This is twheel_timer_cancel() for a caller that holds a lock which the callback
 * takes. It never waits for a callback.
 *
 * Return: 1 if it was pending, 0 if not. -EBUSY if its callback is running on
 * another thread: the timer is stopped, but that call goes on, may start it again,
 * and still uses its argument.
 */
int twheel_timer_try_cancel(struct twheel_timer *timer);

/**
 * twheel_timer_free() - cancel a callback timer and free it
 * @timer: NULL, or the timer. It waits as twheel_timer_cancel() does.
 *
 * As with free(), no other thread may go on to use the timer. So do not cancel one
 * from another thread if its callback frees it.
 */
void twheel_timer_free(struct twheel_timer *timer);

#ifdef __cplusplus
}
#endif

#endif /* TWHEEL_H */
