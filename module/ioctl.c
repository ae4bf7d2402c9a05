// SPDX-License-Identifier: GPL-2.0
/* The ioctls. Each goes: copy in, validate, lock, change, unlock, copy out. */

#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "device.h"
#include "named.h"

/* Operations, or entries, per lock hold. They are staged on the stack. */
#define TW_BATCH	20

static long tw_ioctl_setup(struct tw_device *dev, const void __user *argp)
{
	struct twheel_settings settings;

	if (copy_from_user(&settings, argp, sizeof(settings)))
		return -EFAULT;
	return tw_device_setup(dev, &settings);
}

static noinline long tw_ioctl_info(struct tw_device *dev, void __user *argp)
{
	struct twheel_info info = { .id = dev->id };

	if (tw_device_fixed(dev)) {
		info.settings = dev->engine.settings;
		info.flags = TWHEEL_INFO_FIXED;
		tw_device_lock(dev);
		tw_device_read_clock(dev);
		info.now = dev->engine.now;
		tw_device_unlock(dev);
	} else {
		tw_device_complete_settings(&info.settings);
		info.now = ktime_get_ns();
	}
	info.time_offset = tw_time_offset(info.settings.clock);
	info.now += info.time_offset;
	info.map_size = tw_mmap_size(&info.settings);
	info.cell_format = info.map_size ? TWHEEL_CELL_FORMAT : 0;
	return copy_to_user(argp, &info, sizeof(info)) ? -EFAULT : 0;
}

/*
 * Give every operation a result. Once memory has run out, @no_memory says so, and
 * the rest of the call does not go through reclaim again for each operation.
 */
static __always_inline void tw_apply(struct tw_device *dev, struct twheel_op *ops,
				     unsigned int count, s64 offset, bool adds, int *no_memory)
{
	for (unsigned int done = 0; done < count;) {
		tw_device_lock(dev);
		if (adds)
			tw_device_read_clock(dev);
		done += tw_engine_apply(&dev->engine, ops + done, count - done, offset);
		tw_device_unlock(dev);
		if (likely(done == count))
			return;

		*no_memory = *no_memory ?: tw_device_grow(dev);
		if (*no_memory)
			ops[done++].result = *no_memory;
	}
}

/* copy_from_user() is a loop behind two calls, and costs about 40 instructions more. */
static __always_inline bool tw_get_op(struct twheel_op *op, const struct twheel_op __user *from)
{
	if (!user_read_access_begin(from, sizeof(*from)))
		return false;
	unsafe_get_user(op->key, &from->key, fault);
	unsafe_get_user(op->time_ns, &from->time_ns, fault);
	unsafe_get_user(op->period_ns, &from->period_ns, fault);
	unsafe_get_user(op->if_deadline, &from->if_deadline, fault);
	unsafe_get_user(op->opcode, &from->opcode, fault);
	unsafe_get_user(op->flags, &from->flags, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

static __always_inline long tw_ioctl_op(struct tw_device *dev, const void __user *argp, u16 opcode)
{
	struct twheel_op op;
	int no_memory = 0;
	s64 offset = 0;

	if (!tw_get_op(&op, argp))
		return -EFAULT;
	if (op.opcode != opcode)
		return -EINVAL;
	if (op.flags & (TWHEEL_ABSOLUTE | TWHEEL_IF_DEADLINE))
		offset = tw_device_offset(dev);
	tw_apply(dev, &op, 1, offset, opcode == TWHEEL_OP_ADD, &no_memory);
	return op.result;
}

static bool tw_put_results(struct twheel_op __user *to, const struct twheel_op *ops,
			   unsigned int count)
{
	if (!user_write_access_begin(to, count * sizeof(*to)))
		return false;
	for (unsigned int i = 0; i < count; i++)
		unsafe_put_user(ops[i].result, &to[i].result, fault);
	user_write_access_end();
	return true;
fault:
	user_write_access_end();
	return false;
}

/* Fetch operations, if their results can be written: these few span two pages at most. */
static bool tw_get_ops(struct twheel_op *ops, struct twheel_op __user *from, unsigned int count)
{
	return !copy_from_user(ops, from, count * sizeof(*ops)) &&
	       !put_user(ops[0].result, &from[0].result) &&
	       !put_user(ops[count - 1].result, &from[count - 1].result);
}

static noinline long tw_ioctl_batch(struct tw_device *dev, const void __user *argp)
{
	s64 offset = tw_device_offset(dev);
	struct twheel_op ops[TW_BATCH];
	struct twheel_batch_args args;
	struct twheel_op __user *next;
	int no_memory = 0;
	u32 done = 0;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags || args.count > INT_MAX)
		return -EINVAL;

	next = u64_to_user_ptr(args.ops);
	while (done < args.count && !fatal_signal_pending(current)) {
		unsigned int count = min_t(u32, args.count - done, TW_BATCH);

		if (!tw_get_ops(ops, next, count))
			return done ? (long)done : -EFAULT;
		tw_apply(dev, ops, count, offset, true, &no_memory);
		if (!tw_put_results(next, ops, count))
			return done ? (long)done : -EFAULT;
		next += count;
		done += count;
		cond_resched();
	}
	return done;
}

static long tw_ioctl_advance(struct tw_device *dev, const void __user *argp)
{
	s64 delta;

	if (copy_from_user(&delta, argp, sizeof(delta)))
		return -EFAULT;
	return tw_tick_advance(dev, delta);
}

static noinline long tw_ioctl_query(struct tw_device *dev, void __user *argp)
{
	struct twheel_entry entry;
	bool pending;

	if (copy_from_user(&entry, argp, sizeof(entry)))
		return -EFAULT;
	if (entry.deadline || entry.period_ns || entry.flags || entry.reserved)
		return -EINVAL;

	tw_device_lock(dev);
	pending = tw_engine_query(&dev->engine, &entry, tw_device_offset(dev));
	tw_device_unlock(dev);
	return pending && copy_to_user(argp, &entry, sizeof(entry)) ? -EFAULT : pending;
}

static noinline long tw_ioctl_list(struct tw_device *dev, void __user *argp)
{
	struct twheel_entry entries[TW_BATCH];
	struct twheel_entry __user *to;
	struct twheel_list_args args;
	unsigned int found;
	u32 total = 0, max;

	if (copy_from_user(&args, argp, sizeof(args)))
		return -EFAULT;
	if (args.flags || !args.count)
		return -EINVAL;

	to = u64_to_user_ptr(args.entries);
	max = min_t(u32, args.count, INT_MAX);
	/* Stop at a step that finds nothing: the work must follow the entries returned. */
	do {
		tw_device_lock(dev);
		found = tw_engine_list(&dev->engine, &args.cursor, entries,
				       min_t(u32, max - total, TW_BATCH), tw_device_offset(dev));
		tw_device_unlock(dev);
		if (copy_to_user(to + total, entries, found * sizeof(*entries)))
			return -EFAULT;
		total += found;
		cond_resched();
	} while (found && total < max && !fatal_signal_pending(current));

	return copy_to_user(argp, &args, sizeof(args)) ? -EFAULT : (long)total;
}

static noinline long tw_ioctl_next(struct tw_device *dev, void __user *argp)
{
	bool exact;
	s64 time;

	tw_device_lock(dev);
	tw_device_read_clock(dev);
	exact = tw_engine_next_due(&dev->engine, &time, tw_device_offset(dev));
	tw_device_unlock(dev);
	return copy_to_user(argp, &time, sizeof(time)) ? -EFAULT : exact;
}

static noinline long tw_ioctl_stats(struct tw_device *dev, void __user *argp)
{
	struct twheel_stats stats;

	tw_device_stats(dev, &stats);
	return copy_to_user(argp, &stats, sizeof(stats)) ? -EFAULT : 0;
}

static long tw_ioctl_wake(struct tw_device *dev, unsigned long arg)
{
	if (arg)
		return -EINVAL;
	tw_wake_all(dev);
	return 0;
}

static noinline long tw_ioctl_other(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct tw_device *dev = file->private_data;
	void __user *argp = (void __user *)arg;

	switch (cmd) {
	case TWHEEL_IOC_SETUP:
		return tw_file_allows(file, FMODE_WRITE) ? tw_ioctl_setup(dev, argp) : -EACCES;
	case TWHEEL_IOC_INFO:
		return tw_ioctl_info(dev, argp);
	case TWHEEL_IOC_BATCH:
		return tw_file_use(file, FMODE_WRITE) ?: tw_ioctl_batch(dev, argp);
	case TWHEEL_IOC_WAIT:
		return tw_file_use(file, FMODE_READ | FMODE_WRITE) ?: tw_ioctl_wait(dev, argp);
	case TWHEEL_IOC_WAKE:
		return tw_file_use(file, FMODE_WRITE) ?: tw_ioctl_wake(dev, arg);
	case TWHEEL_IOC_ADVANCE:
		return tw_file_use(file, FMODE_WRITE) ?: tw_ioctl_advance(dev, argp);
	case TWHEEL_IOC_QUERY:
		return tw_file_use(file, FMODE_READ) ?: tw_ioctl_query(dev, argp);
	case TWHEEL_IOC_LIST:
		return tw_file_use(file, FMODE_READ) ?: tw_ioctl_list(dev, argp);
	case TWHEEL_IOC_NEXT:
		return tw_file_use(file, FMODE_READ) ?: tw_ioctl_next(dev, argp);
	case TWHEEL_IOC_STATS:
		return tw_file_use(file, FMODE_READ) ?: tw_ioctl_stats(dev, argp);
	case TWHEEL_IOC_PUBLISH:
		return tw_file_use(file, FMODE_READ | FMODE_WRITE) ?: tw_ioctl_publish(dev, argp);
	case TWHEEL_IOC_UNPUBLISH:
		return tw_ioctl_unpublish(argp);
	default:
		return -ENOTTY;
	}
}

/* The two whose whole cost is the way in skip the search and its stack frame. */
long tw_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	const void __user *argp = (const void __user *)arg;
	struct tw_device *dev = file->private_data;

	if (cmd == TWHEEL_IOC_ADD)
		return tw_file_use(file, FMODE_WRITE) ?: tw_ioctl_op(dev, argp, TWHEEL_OP_ADD);
	if (cmd == TWHEEL_IOC_CANCEL)
		return tw_file_use(file, FMODE_WRITE) ?: tw_ioctl_op(dev, argp, TWHEEL_OP_CANCEL);
	return tw_ioctl_other(file, cmd, arg);
}
