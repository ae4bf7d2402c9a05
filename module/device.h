/* SPDX-License-Identifier: GPL-2.0 */
/* One wheel: an engine, with the lock, the clock and the hrtimer that drive it. */
#ifndef TW_DEVICE_H
#define TW_DEVICE_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/time_namespace.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "core/engine.h"

/**
 * struct tw_device - a wheel, shared by every file that leads to it
 * @lock: Guards the members from here to @engine. The hrtimer takes it in softirq
 *	context. Nothing done under it grows with the number of timers. Whoever may
 *	have changed the engine leaves through tw_device_unlock().
 * @armed: When @timer fires, or TWHEEL_NEVER.
 * @backlog: @worker is queued.
 * @dying: Neither @timer nor @worker may be started again.
 * @announced: The engine's count of expiries when readers were last considered.
 * @locked_at: When @lock was taken, if that is being traced.
 * @longest_hold: The longest hold traced.
 * @timer_runs: See struct twheel_stats.
 * @worker_runs: Likewise.
 * @pages: All that the wheel holds, linked through their lru.
 * @engine: The timers. Its settings are constant and need no lock.
 * @readers: Blocked readers, which are exclusive, and pollers.
 * @wakes: Counts TWHEEL_IOC_WAKE.
 * @timer: Fires when the engine next has work.
 * @worker: Does what is beyond a run's budget, where the scheduler can see it.
 * @setup_lock: Serialises fixing the settings.
 * @fixed: The settings are fixed. Until then @engine, @timer, @last_page and
 *	@setup_account do not exist.
 * @last_page: The last page of the cells' mapping, if there are cells.
 * @open_account: Pays for the wheel and for this structure.
 * @setup_account: Pays for the engine's slots.
 * @setup_bytes: How much.
 * @id: Unique since the module was loaded.
 * @refs: One for each file and each name.
 */
struct tw_device {
	spinlock_t lock; /* see above */
	s64 armed;
	bool backlog;
	bool dying;
	u64 announced;
	u64 locked_at;
	u64 longest_hold;
	u64 timer_runs;
	u64 worker_runs;
	struct list_head pages;
	struct tw_engine engine;

	wait_queue_head_t readers;
	atomic_t wakes;
	struct hrtimer timer;
	struct work_struct worker;

	struct mutex setup_lock; /* see above */
	bool fixed;
	struct page *last_page;
	struct tw_account *open_account;
	struct tw_account *setup_account;
	size_t setup_bytes;
	u64 id;
	struct kref refs;
};

/* device.c */
struct tw_device *tw_device_create(void);
void tw_device_put(struct tw_device *dev);
int tw_device_complete_settings(struct twheel_settings *settings);
int tw_device_setup(struct tw_device *dev, struct twheel_settings *settings);
int tw_device_setup_defaults(struct tw_device *dev);
int tw_device_grow(struct tw_device *dev);
void tw_device_stats(struct tw_device *dev, struct twheel_stats *stats);

/* tick.c */
int tw_tick_init(void);
void tw_tick_exit(void);
void tw_tick_setup(struct tw_device *dev);
void tw_tick_stop(struct tw_device *dev);
void tw_tick_schedule(struct tw_device *dev);
int tw_tick_advance(struct tw_device *dev, s64 delta);

/* read.c */
ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to);
__poll_t tw_poll(struct file *file, struct poll_table_struct *table);
long tw_ioctl_wait(struct tw_device *dev, struct twheel_wait_args __user *argp);
void tw_wake_one(struct tw_device *dev);
void tw_wake_all(struct tw_device *dev);

/* mmap.c */
int tw_mmap(struct file *file, struct vm_area_struct *vma);
size_t tw_mmap_size(const struct twheel_settings *settings);
int tw_mmap_setup(struct tw_device *dev);
void tw_mmap_show_clock(struct tw_device *dev);

/* ioctl.c */
long tw_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

/* file.c */
extern const struct file_operations tw_fops;

static inline bool tw_device_fixed(const struct tw_device *dev)
{
	/* Pairs with the release in tw_device_setup(). */
	return smp_load_acquire(&dev->fixed);
}

static inline bool tw_file_allows(const struct file *file, fmode_t access)
{
	return (file->f_mode & access) == access;
}

/* The way in for any use of a wheel, by a file that must have @access. */
static inline int tw_file_use(const struct file *file, fmode_t access)
{
	struct tw_device *dev = file->private_data;

	if (unlikely(!tw_file_allows(file, access)))
		return -EACCES;
	return likely(tw_device_fixed(dev)) ? 0 : tw_device_setup_defaults(dev);
}

/* The caller's time less the host's. */
static inline s64 tw_time_offset(u32 clock)
{
#ifdef CONFIG_TIME_NS
	const struct timens_offsets *offsets = &current->nsproxy->time_ns->offsets;

	if (clock == TWHEEL_CLOCK_MONOTONIC)
		return offsets->monotonic.tv_sec * NSEC_PER_SEC + offsets->monotonic.tv_nsec;
	if (clock == TWHEEL_CLOCK_BOOTTIME)
		return offsets->boottime.tv_sec * NSEC_PER_SEC + offsets->boottime.tv_nsec;
#endif
	return 0;
}

static inline s64 tw_device_offset(const struct tw_device *dev)
{
	return tw_time_offset(dev->engine.settings.clock);
}

/* Under the lock, so that the engine's time never goes back. */
static __always_inline void tw_device_read_clock(struct tw_device *dev)
	__must_hold(&dev->lock)
{
	u32 clock = dev->engine.settings.clock;

	lockdep_assert_held(&dev->lock);
	if (clock == TWHEEL_CLOCK_MONOTONIC)
		tw_engine_set_time(&dev->engine, ktime_get_ns());
	else if (clock == TWHEEL_CLOCK_BOOTTIME)
		tw_engine_set_time(&dev->engine, ktime_get_boottime_ns());
}

void tw_device_trace_hold(struct tw_device *dev);

static __always_inline void tw_device_lock(struct tw_device *dev)
	__acquires(&dev->lock)
{
	spin_lock_bh(&dev->lock);
	if (trace_twheel_longest_hold_enabled())
		dev->locked_at = ktime_get_ns();
}

/* Unlock, having seen to what follows from any change: the next run, and readers. */
static __always_inline void tw_device_unlock(struct tw_device *dev)
	__releases(&dev->lock)
{
	if (unlikely(tw_engine_next_work(&dev->engine) < dev->armed))
		tw_tick_schedule(dev);
	if (unlikely(dev->announced != dev->engine.expiries)) {
		dev->announced = dev->engine.expiries;
		if (dev->engine.ready_count)
			tw_wake_one(dev);
	}
	if (trace_twheel_longest_hold_enabled())
		tw_device_trace_hold(dev);
	spin_unlock_bh(&dev->lock);
}

#endif /* TW_DEVICE_H */
