// SPDX-License-Identifier: GPL-2.0
/* Opening, closing and describing a wheel's file. */

#include <linux/major.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "named.h"

static int tw_open(struct inode *inode, struct file *file)
{
	struct tw_device *dev;

	dev = imajor(inode) == MISC_MAJOR ? tw_device_create() : tw_named_get(file);
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	file->private_data = dev;
	file->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, file);
}

static int tw_release(struct inode *inode, struct file *file)
{
	tw_device_put(file->private_data);
	return 0;
}

static void tw_show_fdinfo(struct seq_file *m, struct file *file)
{
	static const char *const clocks[] = {
		[TWHEEL_CLOCK_MONOTONIC] = "monotonic",
		[TWHEEL_CLOCK_BOOTTIME] = "boottime",
		[TWHEEL_CLOCK_MANUAL] = "manual",
	};
	struct tw_device *dev = file->private_data;
	struct twheel_stats stats;

	seq_printf(m, "twheel-id:\t%llu\n", dev->id);
	if (!tw_device_fixed(dev))
		return;
	seq_printf(m, "twheel-clock:\t%s\n", clocks[dev->engine.settings.clock]);
	seq_printf(m, "twheel-tick-ns:\t%lld\n", dev->engine.settings.tick_ns);
	if (!tw_file_allows(file, FMODE_READ))
		return;
	tw_device_stats(dev, &stats);
	seq_printf(m, "twheel-timers:\t%llu\n", stats.timers);
	seq_printf(m, "twheel-ready:\t%llu\n", stats.ready);
	seq_printf(m, "twheel-memory:\t%llu\n", stats.memory);
}

const struct file_operations tw_fops = {
	.owner		= THIS_MODULE,
	.open		= tw_open,
	.release	= tw_release,
	.read_iter	= tw_read_iter,
	.poll		= tw_poll,
	.mmap		= tw_mmap,
	.unlocked_ioctl	= tw_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.show_fdinfo	= tw_show_fdinfo,
};
