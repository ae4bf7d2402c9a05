/* SPDX-License-Identifier: GPL-2.0 */
/* One wheel in the kernel: an engine, with the lock, the alarm and the mapping around it. */
#ifndef TW_DEVICE_H
#define TW_DEVICE_H

#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/time_namespace.h>

#include "core/engine.h"
#include "share.h"

#define TW_EVENT_SIZE	sizeof(struct twheel_event)

/**
 * struct tw_device - a wheel, shared by every file that leads to it
 * @lock: Guards the members from here to @engine. The alarm takes it in softirq context.
 *	Nothing done under it grows with the number of timers. Whoever may have changed
 *	the engine leaves through tw_host_unlock().
 * @armed: When @alarm fires or fired, or TWHEEL_NEVER. By then the wheel has run, or
 *	joined its user's backlog.
 * @dying: Neither @alarm nor @job may be started again.
 * @announced: The engine's count of expiries when readers were last considered.
 * @locked_at: When @lock was taken, if that is being traced.
 * @longest_hold: The longest hold traced.
 * @timer_runs: See struct twheel_stats.
 * @worker_runs: Likewise.
 * @engine: The timers. Its settings are constant and need no lock.
 * @readers: Blocked readers, which are exclusive, and pollers.
 * @wakes: Counts TWHEEL_IOC_WAKE.
 * @rewake: Wakes another reader, in case one that was woken never comes for its event.
 * @alarm: Fires when the engine next has work.
 * @share: The share of the user who made the wheel.
 * @job: The wheel's place in that share's backlog.
 * @tidy: Gives memory back.
 * @map_lock: Keeps a fault from mapping a page that is being freed, or the stand-in for
 *	one that has just been made. Nests inside mmap_lock, and outside @lock.
 * @inode: Its address space has every process's mappings of this wheel, and no others.
 * @stand_in: Mapped in place of each page of cells that does not exist. It stays zero
 *	unless a writer breaks the protocol.
 * @setup_lock: Serialises fixing the settings.
 * @fixed: The settings are fixed. Until then there is no @engine, @alarm, @stand_in or
 *	@setup_account.
 * @open_account: Pays for the wheel and for this structure.
 * @setup_account: Pays for the engine's slots.
 * @id: Unique since the module was loaded.
 * @files: How many times the wheel is open.
 * @refs: One for each file and each name.
 */
struct tw_device {
	spinlock_t lock; /* see above */
	s64 armed;
	bool dying;
	u64 announced;
	u64 locked_at;
	u64 longest_hold;
	u64 timer_runs;
	u64 worker_runs;
	struct tw_engine engine;

	wait_queue_head_t readers;
	atomic_t wakes;
	struct delayed_work rewake;

	struct tw_alarm alarm;
	struct tw_share *share;
	struct tw_job job;
	struct delayed_work tidy;

	struct mutex map_lock; /* see above */
	struct inode *inode;
	void *stand_in;

	struct mutex setup_lock; /* see above */
	bool fixed;
	struct tw_account *open_account;
	struct tw_account *setup_account;
	u64 id;
	atomic_t files;
	struct kref refs;
};

static inline bool tw_device_fixed(const struct tw_device *dev)
{
	/* Pairs with the release in tw_device_setup(). */
	return smp_load_acquire(&dev->fixed);
}

static inline bool tw_file_allows(const struct file *file, fmode_t access)
{
	return (file->f_mode & access) == access;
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

/* Wake the pollers, and one blocked reader. */
static inline void tw_device_announce(struct tw_device *dev)
{
	wake_up_interruptible_poll(&dev->readers, EPOLLIN | EPOLLRDNORM);
}

#endif /* TW_DEVICE_H */
