// SPDX-License-Identifier: GPL-2.0
/* A wheel's life, and its memory. */

#include <linux/random.h>

#include "account.h"
#include "compat.h"
#include "core/settings.h"
#include "device.h"

struct tw_device *tw_device_create(void)
{
	static atomic64_t last_id;
	struct tw_account *account;
	struct tw_device *dev;

	account = tw_account_charge(1, sizeof(*dev));
	if (IS_ERR(account))
		return ERR_CAST(account);
	dev = kzalloc(sizeof(*dev), TW_GFP);
	if (!dev) {
		tw_account_uncharge(account, 1, sizeof(*dev));
		return ERR_PTR(-ENOMEM);
	}

	spin_lock_init(&dev->lock);
	INIT_LIST_HEAD(&dev->pages);
	init_waitqueue_head(&dev->readers);
	mutex_init(&dev->setup_lock);
	kref_init(&dev->refs);
	dev->open_account = account;
	dev->id = atomic64_inc_return(&last_id);
	return dev;
}

static void tw_device_release(struct kref *refs)
{
	struct tw_device *dev = container_of(refs, struct tw_device, refs);
	struct page *page, *next;

	if (dev->fixed) {
		tw_tick_stop(dev);
		tw_engine_destroy(&dev->engine);
		tw_account_uncharge(dev->setup_account, 0, dev->setup_bytes);
	}
	list_for_each_entry_safe(page, next, &dev->pages, lru) {
		list_del(&page->lru);
		tw_account_free_page(page);
		cond_resched();
	}
	tw_account_uncharge(dev->open_account, 1, sizeof(*dev));
	mutex_destroy(&dev->setup_lock);
	kfree(dev);
}

void tw_device_put(struct tw_device *dev)
{
	kref_put(&dev->refs, tw_device_release);
}

static int tw_device_build(struct tw_device *dev, const struct twheel_settings *settings)
	__must_hold(&dev->setup_lock)
{
	int err;

	err = tw_engine_init(&dev->engine, settings, dev->id, get_random_u64());
	if (err)
		return err;

	dev->setup_bytes = dev->engine.memory;
	dev->setup_account = tw_account_charge(0, dev->setup_bytes);
	err = PTR_ERR_OR_ZERO(dev->setup_account);
	if (err)
		goto destroy_engine;

	err = tw_mmap_setup(dev);
	if (err)
		goto uncharge;

	tw_tick_setup(dev);
	return 0;

uncharge:
	tw_account_uncharge(dev->setup_account, 0, dev->setup_bytes);
destroy_engine:
	tw_engine_destroy(&dev->engine);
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

/* Give the engine a spare page. Another caller may use it first, so callers loop. */
int tw_device_grow(struct tw_device *dev)
{
	struct page *page = tw_account_alloc_page();

	if (IS_ERR(page))
		return PTR_ERR(page);
	tw_device_lock(dev);
	list_add(&page->lru, &dev->pages);
	tw_engine_give_page(&dev->engine, page_address(page));
	tw_device_unlock(dev);
	return 0;
}

void tw_device_stats(struct tw_device *dev, struct twheel_stats *stats)
{
	tw_device_lock(dev);
	tw_engine_stats(&dev->engine, stats);
	stats->timer_runs = dev->timer_runs;
	stats->worker_runs = dev->worker_runs;
	tw_device_unlock(dev);
	stats->memory += sizeof(*dev) + (dev->last_page ? PAGE_SIZE : 0);
}

void tw_device_trace_hold(struct tw_device *dev)
	__must_hold(&dev->lock)
{
	u64 held = ktime_get_ns() - dev->locked_at;

	/* Zero if tracing began during this hold. */
	if (dev->locked_at && held > dev->longest_hold) {
		dev->longest_hold = held;
		trace_twheel_longest_hold(dev->id, held);
	}
	dev->locked_at = 0;
}
