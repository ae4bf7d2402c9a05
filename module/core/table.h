/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A sparse array of pages, behind directories that are pages themselves.
 *
 * A directory stays until the table is destroyed. That costs a 512th of the table's
 * peak, and lets an index that was once filled be looked up with no checks.
 */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include "pages.h"

#define TW_TABLE_FANOUT	((u32)(TW_PAGE_SIZE / sizeof(void *)))
#define TW_TABLE_ROOTS	2
#define TW_TABLE_SIZE	(TW_TABLE_ROOTS * TW_TABLE_FANOUT * TW_TABLE_FANOUT)

struct tw_table {
	void ***roots[TW_TABLE_ROOTS];
};

void **tw_table_fill(struct tw_table *table, u32 index, struct tw_pages *pages);
u32 tw_table_skip(const struct tw_table *table, u32 index);
bool tw_table_dismantle(struct tw_table *table, struct tw_pages *pages);

/*
 * Indices come from callers' keys. Each modulo keeps one inside the table even where
 * the CPU has speculated past the check of its range.
 */
static inline void ***tw_table_root(const struct tw_table *table, u32 index)
{
	return table->roots[index / TW_TABLE_FANOUT / TW_TABLE_FANOUT % TW_TABLE_ROOTS];
}

/* Where page @index is kept, after a tw_table_fill() for it. */
static inline void **tw_table_link(const struct tw_table *table, u32 index)
{
	void **directory = tw_table_root(table, index)[index / TW_TABLE_FANOUT % TW_TABLE_FANOUT];

	return &directory[index % TW_TABLE_FANOUT];
}

/* Page @index, or NULL. */
static inline void *tw_table_page(const struct tw_table *table, u32 index)
{
	void ***root = tw_table_root(table, index);

	if (unlikely(!root || !root[index / TW_TABLE_FANOUT % TW_TABLE_FANOUT]))
		return NULL;
	return *tw_table_link(table, index);
}

#endif /* TW_TABLE_H */
