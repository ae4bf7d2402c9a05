// SPDX-License-Identifier: GPL-2.0
/* Waiting for events, and handing them over. */

#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "device.h"

#define TW_EVENT_SIZE	sizeof(struct twheel_event)
/* Events per lock hold. They are staged on the stack. */
#define TW_READ_BATCH	24

void tw_wake_one(struct tw_device *dev)
{
	wake_up_interruptible_poll(&dev->readers, EPOLLIN | EPOLLRDNORM);
}

void tw_wake_all(struct tw_device *dev)
{
	/* Whoever sees the new count sees the stop word. Pairs with tw_wait(). */
	atomic_inc_return_release(&dev->wakes);
	wake_up_interruptible_all(&dev->readers);
}

static bool tw_readable(struct tw_device *dev)
{
	bool readable;

	if (!tw_device_fixed(dev))
		return false;
	spin_lock_bh(&dev->lock);
	readable = dev->engine.ready_count;
	spin_unlock_bh(&dev->lock);
	return readable;
}

__poll_t tw_poll(struct file *file, struct poll_table_struct *table)
{
	struct tw_device *dev = file->private_data;

	/* With EPOLLEXCLUSIVE it could take a wake-up, and no read would pass that on. */
	if (!tw_file_allows(file, FMODE_READ | FMODE_WRITE))
		return EPOLLERR;
	poll_wait(file, &dev->readers, table);
	return tw_readable(dev) ? EPOLLIN | EPOLLRDNORM : 0;
}

/* Copy what can be copied without sleeping. Returns how many whole events that was. */
static unsigned int tw_copy_events(const struct twheel_event *events, unsigned int count,
				   struct iov_iter *to)
{
	size_t copied;

	pagefault_disable();
	copied = copy_to_iter(events, count * TW_EVENT_SIZE, to);
	pagefault_enable();
	if (copied % TW_EVENT_SIZE)
		iov_iter_revert(to, copied % TW_EVENT_SIZE);
	return copied / TW_EVENT_SIZE;
}

/* A real write, because memory tags and protection keys can refuse a present page. */
static bool tw_fault_in_event(struct iov_iter *to)
{
	size_t zeroed = iov_iter_zero(TW_EVENT_SIZE, to);

	iov_iter_revert(to, zeroed);
	return zeroed == TW_EVENT_SIZE;
}

/*
 * Take events until @to is full or there are none. Returns how many, or an error.
 *
 * The copy is made under the lock. Taking an event first would lose it to a bad
 * buffer, and putting it back would undo a cancel that came in between.
 */
static ssize_t tw_take(struct tw_device *dev, struct iov_iter *to)
{
	struct twheel_event events[TW_READ_BATCH];
	struct tw_engine *engine = &dev->engine;
	s64 offset = tw_device_offset(dev);
	size_t batch = TW_READ_BATCH;
	ssize_t total = 0;

	/* A reader that is being killed would take its events with it. */
	while (!fatal_signal_pending(current)) {
		size_t room = min(iov_iter_count(to) / TW_EVENT_SIZE, batch);
		unsigned int found, copied;
		bool more;

		tw_device_lock(dev);
		tw_device_read_clock(dev);
		found = tw_engine_peek(engine, events, room, offset);
		copied = found ? tw_copy_events(events, found, to) : 0;
		tw_engine_consume(engine, copied);
		more = engine->ready_count || tw_engine_behind(engine);
		tw_device_unlock(dev);

		total += copied;
		if (!more || iov_iter_count(to) < TW_EVENT_SIZE)
			return total;
		if (copied < found && !tw_fault_in_event(to))
			return total ?: -EFAULT;
		/* A copy that runs into a bad page may give up well before it. */
		batch = copied < found ? 1 : TW_READ_BATCH;
		cond_resched();
	}
	return total ?: -EINTR;
}

/* Sleep unless there is a reason not to. Returns false if @until has passed. */
static bool tw_sleep(struct tw_device *dev, int wakes, ktime_t *until)
{
	bool in_time = true;
	DEFINE_WAIT(wait);

	prepare_to_wait_exclusive(&dev->readers, &wait, TASK_INTERRUPTIBLE);
	if (!tw_readable(dev) && atomic_read(&dev->wakes) == wakes)
		in_time = schedule_hrtimeout_range(until, current->timer_slack_ns,
						   HRTIMER_MODE_ABS);
	finish_wait(&dev->readers, &wait);
	return in_time;
}

static int tw_stop_error(const u32 __user *stop)
{
	u32 stopped = 0;

	if (stop && get_user(stopped, stop))
		return -EFAULT;
	return stopped ? -ESHUTDOWN : 0;
}

/* Returns the number of events, 0 if none came, or an error. A NULL @until is no limit. */
static ssize_t tw_wait(struct tw_device *dev, struct iov_iter *to, bool block, ktime_t *until,
		       const u32 __user *stop)
{
	ssize_t result;

	for (;;) {
		/* Pairs with the release in tw_wake_all(). */
		int wakes = atomic_read_acquire(&dev->wakes);

		result = tw_stop_error(stop) ?: tw_take(dev, to);
		if (result || !block)
			break;
		if (signal_pending(current)) {
			result = -ERESTARTSYS;
			break;
		}
		block = tw_sleep(dev, wakes, until);
	}

	/* One wake-up can stand for many events, or have come to a reader that gave up. */
	if (result && tw_readable(dev))
		tw_wake_one(dev);
	return result;
}

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct file *file = iocb->ki_filp;
	bool block = !(file->f_flags & O_NONBLOCK) && !(iocb->ki_flags & IOCB_NOWAIT);
	ssize_t result;

	if (iov_iter_count(to) < TW_EVENT_SIZE)
		return -EINVAL;
	result = tw_file_use(file, FMODE_READ | FMODE_WRITE) ?:
		 tw_wait(file->private_data, to, block, NULL, NULL);
	if (result <= 0)
		return result ?: -EAGAIN;
	return result * TW_EVENT_SIZE;
}

long tw_ioctl_wait(struct tw_device *dev, struct twheel_wait_args __user *argp)
{
	struct twheel_wait_args args;
	struct iovec buffer;
	struct iov_iter to;
	ktime_t until = 0;
	ssize_t result;
	bool limited;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags || !args.count)
		return -EINVAL;

	buffer.iov_base = u64_to_user_ptr(args.events);
	buffer.iov_len = min_t(u64, (u64)args.count * TW_EVENT_SIZE, MAX_RW_COUNT);
	if (!access_ok(buffer.iov_base, buffer.iov_len))
		return -EFAULT;
	iov_iter_init(&to, READ, &buffer, 1, buffer.iov_len);

	limited = args.timeout_ns > 0 && args.timeout_ns != TWHEEL_FOREVER;
	if (limited)
		until = ktime_add_safe(ktime_get(), args.timeout_ns);
	result = tw_wait(dev, &to, args.timeout_ns > 0, limited ? &until : NULL,
			 u64_to_user_ptr(args.stop));
	if (result != -ERESTARTSYS)
		return result;

	/* As with ppoll(): a handler ends the wait, a stop or a freeze only pauses it. */
	if (limited && put_user(max_t(s64, until - ktime_get(), 0), &argp->timeout_ns))
		return -EINTR;
	return -ERESTARTNOHAND;
}
