// SPDX-License-Identifier: GPL-2.0

#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "core/driver.h"
#include "lifecycle.h"
#include "read.h"

/* How long a reader that was woken without taking its event has to come for it. */
#define TW_REWAKE_DELAY	(HZ / 10)

/**
 * struct tw_wait - one call's wait
 * @to: Where events go, or NULL to leave them in the wheel.
 * @until: When to give up, or NULL for never.
 * @stop: The caller's stop word, or NULL.
 * @block: Whether to sleep at all.
 */
struct tw_wait {
	struct iov_iter *to;
	ktime_t *until;
	const u32 __user *stop;
	bool block;
};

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

static ssize_t tw_take(struct tw_device *dev, struct iov_iter *to)
{
	if (!to)
		return tw_driver_await(&dev->engine);
	return tw_driver_take(&dev->engine, to, iov_iter_count(to) / TW_EVENT_SIZE,
			      tw_device_offset(dev));
}

/* Returns the number of events, 0 if none came, or an error. */
static ssize_t tw_wait(struct tw_device *dev, const struct tw_wait *wait)
{
	bool block = wait->block;
	ssize_t result;

	for (;;) {
		/* Pairs with the release in tw_wake_all(). */
		int wakes = atomic_read_acquire(&dev->wakes);

		result = tw_stop_error(wait->stop);
		if (!result)
			result = tw_take(dev, wait->to);
		if (result || !block)
			break;
		if (signal_pending(current)) {
			result = -ERESTARTSYS;
			break;
		}
		block = tw_sleep(dev, wakes, wait->until);
	}
	if (!result || !wq_has_sleeper(&dev->readers))
		return result;

	if (result > 0 && !wait->to) {
		/* The caller has had the wake-up, and may be killed before it takes the event. */
		queue_delayed_work(tw_workqueue, &dev->rewake, TW_REWAKE_DELAY);
	} else if (tw_readable(dev)) {
		/* One wake-up can stand for many events, or have come to a reader that gave up. */
		tw_device_announce(dev);
	}
	return result;
}

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct file *file = iocb->ki_filp;
	const struct tw_wait wait = {
		.to = to,
		.block = !(file->f_flags & O_NONBLOCK) && !(iocb->ki_flags & IOCB_NOWAIT),
	};
	ssize_t result;

	if (iov_iter_count(to) < TW_EVENT_SIZE)
		return -EINVAL;
	result = tw_file_use(file, FMODE_READ | FMODE_WRITE);
	if (!result)
		result = tw_wait(file->private_data, &wait);
	if (result <= 0)
		return result ?: -EAGAIN;
	return result * TW_EVENT_SIZE;
}

long tw_ioctl_wait(struct tw_device *dev, struct twheel_wait_args __user *argp)
{
	struct twheel_wait_args args;
	struct tw_wait wait = {};
	struct iovec buffer;
	struct iov_iter to;
	ssize_t result;
	ktime_t until;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags & ~TWHEEL_WAIT_ONLY || !args.count)
		return -EINVAL;

	buffer.iov_base = u64_to_user_ptr(args.events);
	buffer.iov_len = min_t(u64, (u64)args.count * TW_EVENT_SIZE, MAX_RW_COUNT);
	if (!access_ok(buffer.iov_base, buffer.iov_len))
		return -EFAULT;
	iov_iter_init(&to, READ, &buffer, 1, buffer.iov_len);

	wait.to = args.flags & TWHEEL_WAIT_ONLY ? NULL : &to;
	wait.stop = u64_to_user_ptr(args.stop);
	wait.block = args.timeout_ns > 0;
	if (wait.block && args.timeout_ns != TWHEEL_FOREVER) {
		until = ktime_add_safe(ktime_get(), args.timeout_ns);
		wait.until = &until;
	}
	result = tw_wait(dev, &wait);
	if (result != -ERESTARTSYS)
		return result;

	/* As with ppoll(): a handler ends the wait, a stop or a freeze only pauses it. */
	if (wait.until && put_user(max_t(s64, *wait.until - ktime_get(), 0), &argp->timeout_ns))
		return -EINTR;
	return -ERESTARTNOHAND;
}
