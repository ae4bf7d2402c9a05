/* SPDX-License-Identifier: MIT */
/* Zeroed, aligned pages that are all freed together. malloc() would waste one for each. */
#ifndef TW_ARENA_H
#define TW_ARENA_H

#include "hosted.h"

/* Region n has 16 << n pages, so these outlast any address space. */
#define TW_ARENA_REGIONS	24

struct tw_arena {
	char *regions[TW_ARENA_REGIONS];
	unsigned int region_count;
	char *next, *end;
};

void *tw_map_zeroed(size_t size);
void *tw_arena_page(struct tw_arena *arena);
void tw_arena_free(struct tw_arena *arena);

#endif /* TW_ARENA_H */
