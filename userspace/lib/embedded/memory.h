/* SPDX-License-Identifier: MIT */
/* The embedded engine's pages. */
#ifndef TW_MEMORY_H
#define TW_MEMORY_H

#include "state.h"

void *tw_area_reserve(struct tw_embedded *embedded, s64 offset, size_t size);
void tw_areas_free(struct tw_embedded *embedded);
void tw_memory_trim(void);

#endif /* TW_MEMORY_H */
