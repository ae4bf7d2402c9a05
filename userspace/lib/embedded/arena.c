// SPDX-License-Identifier: MIT

#include <sys/mman.h>

#include "arena.h"

/* Memory that costs nothing until it is touched, or NULL. */
void *tw_map_zeroed(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static size_t tw_region_size(unsigned int region)
{
	return 16 * TW_PAGE_SIZE << region;
}

void *tw_arena_page(struct tw_arena *arena)
{
	if (arena->next == arena->end) {
		size_t size = tw_region_size(arena->region_count);
		char *region = arena->region_count < TW_ARENA_REGIONS ? tw_map_zeroed(size) : NULL;

		if (!region)
			return NULL;
		arena->regions[arena->region_count++] = region;
		arena->next = region;
		arena->end = region + size;
	}
	arena->next += TW_PAGE_SIZE;
	return arena->next - TW_PAGE_SIZE;
}

void tw_arena_free(struct tw_arena *arena)
{
	for (unsigned int i = 0; i < arena->region_count; i++)
		munmap(arena->regions[i], tw_region_size(i));
}
