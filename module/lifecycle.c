// SPDX-License-Identifier: GPL-2.0

#include <linux/random.h>

#include "account.h"
#include "compat.h"
#include "core/driver.h"
#include "core/settings.h"
#include "lifecycle.h"
#include "mmap.h"
#include "tick.h"

#define TW_DEVICE_BYTES	(sizeof(struct tw_device) + sizeof(struct inode))

/* A little over a power of two, so kmalloc() would waste almost half. */
static struct kmem_cache *tw_device_cache;

struct tw_device *tw_device_create(void)
{
	static atomic64_t last_id;
	struct tw_account *account;
	struct tw_device *dev;

	account = tw_account_charge(1, TW_DEVICE_BYTES);
	if (IS_ERR(account))
		return ERR_CAST(account);
	dev = kmem_cache_alloc(tw_device_cache, TW_GFP);
	if (!dev)
		goto uncharge;
	dev->inode = tw_mmap_new_inode();
	if (IS_ERR(dev->inode))
		goto free;

	spin_lock_init(&dev->lock);
	init_waitqueue_head(&dev->readers);
	mutex_init(&dev->map_lock);
	mutex_init(&dev->setup_lock);
	kref_init(&dev->refs);
	dev->open_account = account;
	dev->share = tw_account_share(account);
	dev->id = atomic64_inc_return(&last_id);
	return dev;

free:
	kmem_cache_free(tw_device_cache, dev);
uncharge:
	tw_account_uncharge(account, 1, TW_DEVICE_BYTES);
	return ERR_PTR(-ENOMEM);
}

static void tw_device_destroy_engine(struct tw_device *dev)
{
	void *log_page = dev->engine.log.shared;

	tw_driver_destroy(&dev->engine);
	tw_account_free_page(log_page);
	tw_account_free_page(dev->stand_in);
	dev->stand_in = NULL;
}

static void tw_device_release(struct kref *refs)
{
	struct tw_device *dev = container_of(refs, struct tw_device, refs);

	if (dev->fixed) {
		tw_tick_stop(dev);
		tw_account_uncharge(dev->setup_account, 0, dev->engine.slot_bytes);
		tw_device_destroy_engine(dev);
	}
	iput(dev->inode);
	tw_account_uncharge(dev->open_account, 1, TW_DEVICE_BYTES);
	mutex_destroy(&dev->setup_lock);
	mutex_destroy(&dev->map_lock);
	kmem_cache_free(tw_device_cache, dev);
}

void tw_device_put(struct tw_device *dev)
{
	kref_put(&dev->refs, tw_device_release);
}

/* On failure, the caller destroys the engine. */
static int tw_device_init_engine(struct tw_device *dev, const struct twheel_settings *settings)
{
	void *page;
	int err;

	err = tw_engine_init(&dev->engine, settings, dev->id, get_random_u64());
	if (err || settings->flags & TWHEEL_NO_CELLS)
		return err;

	page = tw_account_alloc_page();
	if (IS_ERR(page))
		return PTR_ERR(page);
	tw_engine_attach_log(&dev->engine, page);

	page = tw_account_alloc_page();
	if (IS_ERR(page))
		return PTR_ERR(page);
	dev->stand_in = page;
	return 0;
}

static int tw_device_build(struct tw_device *dev, const struct twheel_settings *settings)
	__must_hold(&dev->setup_lock)
{
	int err = tw_device_init_engine(dev, settings);

	if (!err) {
		dev->setup_account = tw_account_charge(0, dev->engine.slot_bytes);
		err = PTR_ERR_OR_ZERO(dev->setup_account);
	}
	if (err)
		tw_device_destroy_engine(dev);
	else
		tw_tick_setup(dev);
	return err;
}

int tw_device_complete_settings(struct twheel_settings *settings)
{
	if (!tw_cpu_suits_cells())
		settings->flags |= TWHEEL_NO_CELLS;
	return tw_settings_complete(settings);
}

int tw_device_setup(struct tw_device *dev, struct twheel_settings *settings)
{
	int err = tw_device_complete_settings(settings);

	if (err)
		return err;

	mutex_lock(&dev->setup_lock);
	err = dev->fixed ? -EBUSY : tw_device_build(dev, settings);
	if (!err) {
		/* Pairs with the acquire in tw_device_fixed(). */
		smp_store_release(&dev->fixed, true);
	}
	mutex_unlock(&dev->setup_lock);
	return err;
}

int tw_device_setup_defaults(struct tw_device *dev)
{
	struct twheel_settings settings = {};
	int err = tw_device_setup(dev, &settings);

	return err == -EBUSY ? 0 : err;
}

/* Returns 0, or -EINTR for a caller that is being killed. */
int tw_device_stats(struct tw_device *dev, struct twheel_stats *stats)
{
	int err = tw_driver_stats(&dev->engine, stats);

	if (err)
		return err;
	spin_lock_bh(&dev->lock);
	stats->timer_runs = dev->timer_runs;
	stats->worker_runs = dev->worker_runs;
	spin_unlock_bh(&dev->lock);
	stats->files = atomic_read(&dev->files);
	stats->memory += TW_DEVICE_BYTES + (dev->stand_in ? 2 * PAGE_SIZE : 0);
	return 0;
}

int __init tw_lifecycle_init(void)
{
	tw_device_cache = KMEM_CACHE(tw_device, SLAB_ACCOUNT);
	return tw_device_cache ? 0 : -ENOMEM;
}

void tw_lifecycle_exit(void)
{
	kmem_cache_destroy(tw_device_cache);
}
