// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "table.h"

void tw_spares_put(struct tw_spares *spares, void *page)
{
	void **link = page;

	*link = spares->top;
	spares->top = link;
}

/* The page at @link, which is a spare one if there was none. NULL if none is spare. */
static void *tw_link_fill(void **link, struct tw_spares *spares)
{
	void **page = spares->top;

	if (!*link && page) {
		spares->top = *page;
		*page = NULL;
		*link = page;
	}
	return *link;
}

/* Page @index, zeroed if it is new, or NULL for want of a spare page. */
void *tw_table_fill(struct tw_table *table, u32 index, struct tw_spares *spares)
{
	void **directory;

	directory = tw_link_fill(&table->roots[tw_table_root(index)], spares);
	if (!directory)
		return NULL;
	directory = tw_link_fill(&directory[index / TW_TABLE_FANOUT % TW_TABLE_FANOUT], spares);
	if (!directory)
		return NULL;
	return tw_link_fill(&directory[index % TW_TABLE_FANOUT], spares);
}
