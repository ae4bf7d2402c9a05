// SPDX-License-Identifier: MIT
/*
 * Cells, nodes and buckets are found by indexing, so their pages are windows on areas of
 * address space. All other pages come from malloc().
 */

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend.h"
#include "core/host.h"
#include "memory.h"

/*
 * Returns zeroed memory that costs nothing until it is touched, or NULL. After
 * mlockall(MCL_FUTURE) a new mapping is filled and locked whole, but one that has been
 * unlocked stays so as it grows.
 */
void *tw_area_reserve(struct tw_embedded *embedded, s64 offset, size_t size)
{
	void *seed = mmap(NULL, 1, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	void *base;

	if (seed == MAP_FAILED)
		return NULL;
	munlock(seed, 1);
	base = mremap(seed, 1, size, MREMAP_MAYMOVE);
	if (base == MAP_FAILED) {
		munmap(seed, 1);
		return NULL;
	}
	/* Else one key could cost a huge page. */
	madvise(base, size, MADV_NOHUGEPAGE);
	embedded->areas[tw_area_index(offset)] = (struct tw_area){ base, size };
	return base;
}

void tw_areas_free(struct tw_embedded *embedded)
{
	for (size_t i = 0; i < ARRAY_SIZE(embedded->areas); i++)
		if (embedded->areas[i].base)
			munmap(embedded->areas[i].base, embedded->areas[i].size);
}

/* The pool takes much address space. Without it, large keys go through the lock. */
static void tw_pool_reserve(struct tw_embedded *embedded)
{
	pthread_mutex_lock(&embedded->lock);
	if (!embedded->pool_reserved && embedded->engine.store.has_cells && sizeof(long) > 4) {
		tw_area_reserve(embedded, TWHEEL_MAP_POOL, TW_POOL_CELLS_SIZE);
		tw_area_reserve(embedded, TWHEEL_MAP_NODES, TW_POOL_NODES_SIZE);
		tw_area_reserve(embedded, TWHEEL_MAP_BUCKETS, TW_POOL_BUCKETS_SIZE);
	}
	embedded->pool_reserved = true;
	pthread_mutex_unlock(&embedded->lock);
}

/* The window at @offset in the mapping, or NULL if that page comes from malloc(). */
static char *tw_window(const struct tw_embedded *embedded, s64 offset)
{
	char *base = offset == TW_PRIVATE ? NULL : embedded->areas[tw_area_index(offset)].base;

	return base ? base + offset % TWHEEL_MAP_POOL : NULL;
}

/*
 * A window that has not been discarded since its last use is as good as zeroed: the engine
 * left its cells closed and its buckets empty.
 */
void *tw_host_alloc_page(struct tw_engine *engine, s64 offset)
{
	struct tw_embedded *embedded = tw_embedded_of(engine);
	void *page;

	if (offset >= TWHEEL_MAP_POOL)
		tw_pool_reserve(embedded);
	page = tw_window(embedded, offset);
	if (!page)
		page = calloc(1, TW_PAGE_SIZE);
	return page ?: ERR_PTR(-ENOMEM);
}

void tw_host_map_page(struct tw_engine *engine, s64 offset)
{
}

/*
 * Another thread may have given the engine this window again, hence the lock. The
 * machine's page may also span other windows.
 */
static void tw_window_discard(struct tw_embedded *embedded, s64 offset)
{
	s64 size = getpagesize(), first = offset - offset % size;
	bool used = false;

	pthread_mutex_lock(&embedded->lock);
	for (offset = first; offset < first + size; offset += TW_PAGE_SIZE)
		used |= !!tw_store_mapped_page(&embedded->engine.store, offset);
	if (!used)
		madvise(tw_window(embedded, first), size, MADV_DONTNEED);
	pthread_mutex_unlock(&embedded->lock);
}

void tw_host_free_page(struct tw_engine *engine, struct tw_page page)
{
	struct tw_embedded *embedded = tw_embedded_of(engine);

	if (!tw_window(embedded, page.offset))
		free(page.memory);
	else if (!embedded->closing)
		tw_window_discard(embedded, page.offset);
}

/* glibc keeps freed memory that lies below anything still in use. */
void tw_memory_trim(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
