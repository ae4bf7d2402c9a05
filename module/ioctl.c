// SPDX-License-Identifier: GPL-2.0

#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "core/driver.h"
#include "ioctl.h"
#include "lifecycle.h"
#include "mmap.h"
#include "named.h"
#include "read.h"

/* Entries for each hold of the lock. They are staged on the stack. */
#define TW_LIST_BATCH	24

static long tw_ioctl_setup(struct tw_device *dev, const void __user *argp)
{
	struct twheel_settings settings;

	if (copy_from_user(&settings, argp, sizeof(settings)))
		return -EFAULT;
	return tw_device_setup(dev, &settings);
}

static noinline_for_stack long tw_ioctl_info(struct tw_device *dev, void __user *argp)
{
	struct twheel_info info = { .id = dev->id, .flags = TWHEEL_INFO_V1_1 };

	if (tw_device_fixed(dev)) {
		info.settings = dev->engine.settings;
		info.flags |= TWHEEL_INFO_FIXED;
		info.now = tw_driver_now(&dev->engine);
	} else {
		tw_device_complete_settings(&info.settings);
		info.now = ktime_get_ns();
	}
	info.time_offset = tw_time_offset(info.settings.clock);
	info.now += info.time_offset;
	info.map_size = tw_mmap_cells_size(&info.settings);
	info.cell_format = info.map_size ? TWHEEL_CELL_FORMAT : 0;
	return copy_to_user(argp, &info, sizeof(info)) ? -EFAULT : 0;
}

static long tw_ioctl_op(struct tw_device *dev, const void __user *argp, u16 opcode)
{
	struct twheel_op op;
	int no_memory = 0;

	if (copy_from_user(&op, argp, sizeof(op)))
		return -EFAULT;
	if (op.opcode != opcode)
		return -EINVAL;
	tw_driver_apply(&dev->engine, &op, 1, tw_device_offset(dev), &no_memory);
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

static noinline_for_stack long tw_ioctl_batch(struct tw_device *dev, const void __user *argp)
{
	s64 offset = tw_device_offset(dev);
	struct twheel_op ops[TW_APPLY_BATCH];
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
		unsigned int count = min_t(u32, args.count - done, TW_APPLY_BATCH);

		if (!tw_get_ops(ops, next, count))
			return done ? (long)done : -EFAULT;
		tw_driver_apply(&dev->engine, ops, count, offset, &no_memory);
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
	return tw_driver_advance(&dev->engine, delta);
}

static noinline_for_stack long tw_ioctl_query(struct tw_device *dev, void __user *argp)
{
	struct twheel_entry entry;
	bool pending;

	if (copy_from_user(&entry, argp, sizeof(entry)))
		return -EFAULT;
	if (entry.deadline || entry.period_ns || entry.flags || entry.attempts)
		return -EINVAL;

	pending = tw_driver_query(&dev->engine, &entry, tw_device_offset(dev));
	return pending && copy_to_user(argp, &entry, sizeof(entry)) ? -EFAULT : pending;
}

static noinline_for_stack long tw_ioctl_list(struct tw_device *dev, void __user *argp)
{
	struct twheel_entry entries[TW_LIST_BATCH];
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
		found = tw_driver_list(&dev->engine, &args.cursor, entries,
				       min_t(u32, max - total, TW_LIST_BATCH),
				       tw_device_offset(dev));
		if (copy_to_user(to + total, entries, found * sizeof(*entries)))
			return -EFAULT;
		total += found;
		cond_resched();
	} while (found && total < max && !fatal_signal_pending(current));

	return copy_to_user(argp, &args, sizeof(args)) ? -EFAULT : (long)total;
}

static noinline_for_stack long tw_ioctl_next(struct tw_device *dev, void __user *argp)
{
	bool exact;
	s64 time;

	exact = tw_driver_next(&dev->engine, &time, tw_device_offset(dev));
	return copy_to_user(argp, &time, sizeof(time)) ? -EFAULT : exact;
}

static noinline_for_stack long tw_ioctl_stats(struct tw_device *dev, void __user *argp)
{
	struct twheel_stats stats;
	int err = tw_device_stats(dev, &stats);

	if (err)
		return err;
	return copy_to_user(argp, &stats, sizeof(stats)) ? -EFAULT : 0;
}

static long tw_ioctl_wake(struct tw_device *dev, unsigned long arg)
{
	if (arg)
		return -EINVAL;
	tw_wake_all(dev);
	return 0;
}

/* The access that @cmd needs, if it is one that fixes the wheel's settings; else 0. */
static fmode_t tw_ioctl_access(unsigned int cmd)
{
	switch (cmd) {
	case TWHEEL_IOC_ADD:
	case TWHEEL_IOC_CANCEL:
	case TWHEEL_IOC_BATCH:
	case TWHEEL_IOC_CLEAR:
	case TWHEEL_IOC_WAKE:
	case TWHEEL_IOC_ADVANCE:
		return FMODE_WRITE;
	case TWHEEL_IOC_QUERY:
	case TWHEEL_IOC_LIST:
	case TWHEEL_IOC_NEXT:
	case TWHEEL_IOC_STATS:
		return FMODE_READ;
	case TWHEEL_IOC_WAIT:
	case TWHEEL_IOC_PUBLISH:
		return FMODE_READ | FMODE_WRITE;
	default:
		return 0;
	}
}

long tw_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct tw_device *dev = file->private_data;
	void __user *argp = (void __user *)arg;
	fmode_t access = tw_ioctl_access(cmd);
	int err = access ? tw_file_use(file, access) : 0;

	if (err)
		return err;

	switch (cmd) {
	case TWHEEL_IOC_SETUP:
		return tw_file_allows(file, FMODE_WRITE) ? tw_ioctl_setup(dev, argp) : -EACCES;
	case TWHEEL_IOC_INFO:
		return tw_ioctl_info(dev, argp);
	case TWHEEL_IOC_ADD:
		return tw_ioctl_op(dev, argp, TWHEEL_OP_ADD);
	case TWHEEL_IOC_CANCEL:
		return tw_ioctl_op(dev, argp, TWHEEL_OP_CANCEL);
	case TWHEEL_IOC_BATCH:
		return tw_ioctl_batch(dev, argp);
	case TWHEEL_IOC_CLEAR:
		return arg ? -EINVAL : tw_driver_clear(&dev->engine);
	case TWHEEL_IOC_WAIT:
		return tw_ioctl_wait(dev, argp);
	case TWHEEL_IOC_WAKE:
		return tw_ioctl_wake(dev, arg);
	case TWHEEL_IOC_ADVANCE:
		return tw_ioctl_advance(dev, argp);
	case TWHEEL_IOC_QUERY:
		return tw_ioctl_query(dev, argp);
	case TWHEEL_IOC_LIST:
		return tw_ioctl_list(dev, argp);
	case TWHEEL_IOC_NEXT:
		return tw_ioctl_next(dev, argp);
	case TWHEEL_IOC_STATS:
		return tw_ioctl_stats(dev, argp);
	case TWHEEL_IOC_PUBLISH:
		return tw_ioctl_publish(dev, argp);
	case TWHEEL_IOC_UNPUBLISH:
		return tw_ioctl_unpublish(argp);
	default:
		return -ENOTTY;
	}
}
