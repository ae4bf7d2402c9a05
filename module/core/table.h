/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sparse arrays of pages, which grow a page at a time and never move.
 *
 * The core runs under a spinlock, so it cannot allocate. A step that finds no
 * spare page fails with -EAGAIN, having changed no timer; the caller drops its
 * lock, gets a zeroed page, hands it over and tries again. The caller frees the
 * pages when the wheel is gone.
 */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include "env.h"

#define TW_TABLE_FANOUT	(TW_PAGE_SIZE / sizeof(void *))
#define TW_TABLE_ROOTS	4
#define TW_TABLE_PAGES	((u64)TW_TABLE_ROOTS * TW_TABLE_FANOUT * TW_TABLE_FANOUT)

struct tw_table {
	void *roots[TW_TABLE_ROOTS];
};

/* Pages not yet in a table, chained through their first word. */
struct tw_spares {
	void **top;
};

void tw_spares_put(struct tw_spares *spares, void *page);
void *tw_table_fill(struct tw_table *table, u32 index, struct tw_spares *spares);

/*
 * Indices come from callers' keys. The modulo keeps one inside the table even
 * where the CPU has speculated past the check of its range.
 */
static __always_inline u32 tw_table_root(u32 index)
{
	return index / TW_TABLE_FANOUT / TW_TABLE_FANOUT % TW_TABLE_ROOTS;
}

/* Page @index, which is below TW_TABLE_PAGES, or NULL. */
static __always_inline void *tw_table_page(const struct tw_table *table, u32 index)
{
	void *const *directory = table->roots[tw_table_root(index)];

	if (unlikely(!directory))
		return NULL;
	directory = directory[index / TW_TABLE_FANOUT % TW_TABLE_FANOUT];
	if (unlikely(!directory))
		return NULL;
	return directory[index % TW_TABLE_FANOUT];
}

/* The same, for a page that is known to be there. */
static __always_inline void *tw_table_present(const struct tw_table *table, u32 index)
{
	void **const *root = table->roots[tw_table_root(index)];

	return root[index / TW_TABLE_FANOUT % TW_TABLE_FANOUT][index % TW_TABLE_FANOUT];
}

#endif /* TW_TABLE_H */
