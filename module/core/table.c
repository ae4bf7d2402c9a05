// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "table.h"

#define TW_ROOT_SPAN	(TW_TABLE_FANOUT * TW_TABLE_FANOUT)

static void *tw_directory_get(struct tw_pages *pages)
{
	void *directory = tw_page_get(pages, TW_PRIVATE);

	pages->directories += !!directory;
	return directory;
}

/* Make the directories for page @index. Returns its link, or NULL for want of a page. */
void **tw_table_fill(struct tw_table *table, u32 index, struct tw_pages *pages)
{
	void ****root = &table->roots[index / TW_ROOT_SPAN % TW_TABLE_ROOTS];
	void ***directory;

	if (!*root)
		*root = tw_directory_get(pages);
	if (!*root)
		return NULL;
	directory = &(*root)[index / TW_TABLE_FANOUT % TW_TABLE_FANOUT];
	if (!*directory)
		*directory = tw_directory_get(pages);
	return *directory ? tw_table_link(table, index) : NULL;
}

/*
 * Step from @index, where there is no page, over the gap. To bound the work, this may
 * stop short of the next page. It returns TW_TABLE_SIZE at the end of the table.
 */
u32 tw_table_skip(const struct tw_table *table, u32 index)
{
	void ***root = tw_table_root(table, index);
	u32 directory = index / TW_TABLE_FANOUT % TW_TABLE_FANOUT;
	u32 root_start = index - index % TW_ROOT_SPAN;

	if (!root)
		return root_start + TW_ROOT_SPAN;
	if (!root[directory]) {
		while (++directory < TW_TABLE_FANOUT && !root[directory])
			;
		return root_start + directory * TW_TABLE_FANOUT;
	}
	while (++index % TW_TABLE_FANOUT && !root[directory][index % TW_TABLE_FANOUT])
		;
	return index;
}

/* Retire the directories of a table that has no pages left. Returns true when done. */
bool tw_table_dismantle(struct tw_table *table, struct tw_pages *pages)
{
	for (unsigned int r = 0; r < TW_TABLE_ROOTS; r++) {
		void ***root = table->roots[r];

		for (u32 i = 0; root && i < TW_TABLE_FANOUT; i++) {
			if (!tw_pages_can_retire(pages, 2))
				return false;
			tw_page_retire(pages, root[i], TW_PRIVATE);
			root[i] = NULL;
		}
		tw_page_retire(pages, root, TW_PRIVATE);
		table->roots[r] = NULL;
	}
	return true;
}
