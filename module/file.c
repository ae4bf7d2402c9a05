// SPDX-License-Identifier: GPL-2.0

#include <linux/major.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "file.h"
#include "ioctl.h"
#include "lifecycle.h"
#include "mmap.h"
#include "named.h"
#include "read.h"
#include "tick.h"

static int tw_open(struct inode *inode, struct file *file)
{
	struct tw_device *dev;

	dev = imajor(inode) == MISC_MAJOR ? tw_device_create() : tw_named_get(file);
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	atomic_inc(&dev->files);
	file->private_data = dev;
	file->f_mapping = dev->inode->i_mapping;
	file->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, file);
}

static int tw_release(struct inode *inode, struct file *file)
{
	struct tw_device *dev = file->private_data;

	atomic_dec(&dev->files);
	if (kref_read(&dev->refs) > 1 && tw_device_fixed(dev))
		tw_tick_tidy_if_emptied(dev);
	tw_device_put(dev);
	return 0;
}

static int tw_file_mmap(struct file *file, struct vm_area_struct *vma)
{
	int err = tw_file_use(file, FMODE_READ | FMODE_WRITE);

	return err ?: tw_mmap(file->private_data, vma);
}

static void tw_show_fdinfo(struct seq_file *m, struct file *file)
{
	static const char *const clocks[] = {
		[TWHEEL_CLOCK_MONOTONIC] = "monotonic",
		[TWHEEL_CLOCK_BOOTTIME] = "boottime",
		[TWHEEL_CLOCK_MANUAL] = "manual",
		[TWHEEL_CLOCK_REALTIME] = "realtime",
	};
	struct tw_device *dev = file->private_data;
	struct twheel_stats stats;

	seq_printf(m, "twheel-id:\t%llu\n", dev->id);
	if (!tw_device_fixed(dev))
		return;
	seq_printf(m, "twheel-clock:\t%s\n", clocks[dev->engine.settings.clock]);
	seq_printf(m, "twheel-tick-ns:\t%lld\n", dev->engine.settings.tick_ns);
	if (!tw_file_allows(file, FMODE_READ) || tw_device_stats(dev, &stats))
		return;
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
	.mmap		= tw_file_mmap,
	.unlocked_ioctl	= tw_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.show_fdinfo	= tw_show_fdinfo,
};
