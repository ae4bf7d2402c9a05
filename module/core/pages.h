/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * How the engine gets pages and gives them back.
 *
 * It runs under a spinlock, so it can do neither by itself. A step that lacks a page
 * changes no timer, names the page in @wanted and gives -EAGAIN. The driver unlocks,
 * allocates the page, and repeats the step with it in @spare. A page that the engine
 * has finished with goes in @retired, for the driver to free once it has unlocked.
 */
#ifndef TW_PAGES_H
#define TW_PAGES_H

#include "env.h"

/* In place of an offset in the mapping. */
#define TW_PRIVATE	(-1LL)	/* a page that processes never see */
#define TW_NO_PAGE	(-2LL)
#define TW_NO_IDS	(-3LL)	/* a page beyond the end of the pool of large keys */

#define TW_RETIRED_MAX	10

struct tw_page {
	void *memory;
	s64 offset;
};

/**
 * struct tw_pages - the engine's side of the exchange
 * @count: How many pages the engine holds.
 * @directories: How many of those belong to tables, and stay to the end.
 * @wanted: The offset of the page that the last step lacked, or TW_NO_PAGE.
 * @spare: A page for that step, or NULL in its memory. A private one is zeroed.
 * @retired_count: How many of @retired are in use.
 * @retired: Pages to free.
 */
struct tw_pages {
	size_t count;
	size_t directories;
	s64 wanted;
	struct tw_page spare;
	unsigned int retired_count;
	struct tw_page retired[TW_RETIRED_MAX];
};

/* The page for @offset, or NULL if the driver has to allocate it first. */
static inline void *tw_page_get(struct tw_pages *pages, s64 offset)
{
	void *memory = pages->spare.memory;

	if (!memory || pages->spare.offset != offset) {
		pages->wanted = offset;
		return NULL;
	}
	pages->spare.memory = NULL;
	pages->count++;
	return memory;
}

/* @memory may be NULL. The caller has checked tw_pages_can_retire(). */
static inline void tw_page_retire(struct tw_pages *pages, void *memory, s64 offset)
{
	if (!memory)
		return;
	pages->retired[pages->retired_count++] = (struct tw_page){ memory, offset };
	pages->count--;
}

static inline bool tw_pages_can_retire(const struct tw_pages *pages, unsigned int count)
{
	return pages->retired_count + count <= TW_RETIRED_MAX;
}

#endif /* TW_PAGES_H */
