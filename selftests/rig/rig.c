// SPDX-License-Identifier: GPL-2.0

#include <assert.h>
#include <sys/mman.h>

#include "rig.h"

/* Enough of each area for any test. */
#define AREA_SIZE	(16 << 20)
#define AREAS		(TWHEEL_MAP_BUCKETS / TWHEEL_MAP_POOL + 1)

struct rig rig;
static char *areas;
static bool locked;

static void *mapped(s64 offset)
{
	assert(offset % TWHEEL_MAP_POOL < AREA_SIZE);
	return areas + offset / TWHEEL_MAP_POOL * AREA_SIZE + offset % TWHEEL_MAP_POOL;
}

void tw_host_lock(struct tw_engine *engine)
{
	assert(!locked);
	locked = true;
}

void tw_host_unlock(struct tw_engine *engine)
{
	assert(locked);
	tw_engine_open_log(engine, 0);
	locked = false;
}

s64 tw_host_clock(const struct tw_engine *engine)
{
	return rig.clock;
}

unsigned int tw_host_deliver(void *reader, const struct twheel_event *events, unsigned int count)
{
	struct twheel_event **next = reader;

	*next = mempcpy(*next, events, count * sizeof(*events));
	return count;
}

bool tw_host_fault_in(void *reader)
{
	abort();
}

bool tw_host_yield(void)
{
	assert(!locked);
	return true;
}

void *tw_host_alloc_page(struct tw_engine *engine, s64 offset)
{
	assert(!locked);
	if (rig.before_allocating)
		rig.before_allocating();
	if (rig.pages_left <= 0)
		return ERR_PTR(-ENOMEM);
	rig.pages_left--;
	rig.pages++;
	return offset == TW_PRIVATE ? calloc(1, TW_PAGE_SIZE) : mapped(offset);
}

void tw_host_map_page(struct tw_engine *engine, s64 offset)
{
}

void tw_host_free_page(struct tw_engine *engine, struct tw_page page)
{
	assert(!locked);
	rig.pages--;
	if (page.offset == TW_PRIVATE)
		free(page.memory);
	else
		memset(page.memory, 0, TW_PAGE_SIZE);
}

void tw_host_tidy_later(struct tw_engine *engine)
{
}

/* The clock is manual unless the settings name one. */
void rig_open(struct twheel_settings settings)
{
	if (!areas)
		areas = mmap(NULL, AREAS * AREA_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	settings.direct_keys = RIG_SMALL_KEYS;
	settings.clock = settings.clock ?: TWHEEL_CLOCK_MANUAL;
	rig = (struct rig){ .pages_left = LONG_MAX };
	if (tw_settings_complete(&settings) ||
	    tw_engine_init(&rig.engine, &settings, 0, 0x9e3779b97f4a7c15))
		abort();
	if (settings.flags & TWHEEL_NO_CELLS)
		return;

	rig.handle = (struct twheel){
		.cells = mapped(TWHEEL_MAP_CELLS),
		.cell_keys = RIG_SMALL_KEYS,
		.log = memset(mapped(TWHEEL_MAP_LOG), 0, sizeof(struct twheel_log)),
		.pool_size = TWHEEL_POOL_SIZE,
		.pool = { mapped(TWHEEL_MAP_POOL), mapped(TWHEEL_MAP_NODES),
			  mapped(TWHEEL_MAP_BUCKETS) },
	};
	tw_engine_attach_log(&rig.engine, rig.handle.log);
}

void rig_close(void)
{
	tw_driver_destroy(&rig.engine);
	assert(!rig.pages);
}

int rig_ioctl(struct twheel_op op)
{
	int no_memory = 0;

	tw_driver_apply(&rig.engine, &op, 1, 0, &no_memory);
	return op.result;
}

/* These two go only through the cell, and may give TW_ASK_ENGINE. */
int rig_add_at(u64 key, s64 deadline)
{
	int result = key < RIG_SMALL_KEYS ? tw_cell_add_at(&rig.handle, key, deadline) :
					    tw_large_postpone(&rig.handle, key, deadline);

	return result >= 0 ? result : tw_cell_add_general(&rig.handle, key, deadline, TW_ADD_PLAIN);
}

int rig_cancel(u64 key)
{
	return key < RIG_SMALL_KEYS ? tw_cell_cancel(&rig.handle, key) :
				      tw_large_cancel(&rig.handle, key);
}

/* Let time pass, and do none of the work. */
void rig_set_time(s64 now)
{
	rig.clock = now;
	tw_host_lock(&rig.engine);
	tw_drain_until(&rig.engine, now);
	tw_host_unlock(&rig.engine);
}

/* All that is due, up to @max. A single take may stop short once it has an event. */
int rig_take(struct twheel_event *events, int max)
{
	int total = 0, count;

	while (total < max && (count = tw_driver_take(&rig.engine, &events, max - total, 0)) > 0)
		total += count;
	return total;
}

void rig_reclaim_all(void)
{
	tw_drain(&rig.engine);
	tw_engine_set_short_of_memory(&rig.engine, false);
	tw_reclaim_on_shortage(&rig.engine);
	tw_driver_reclaim(&rig.engine, UINT_MAX);
	tw_engine_set_short_of_memory(&rig.engine, false);
}
