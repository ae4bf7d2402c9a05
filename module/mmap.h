/* SPDX-License-Identifier: GPL-2.0 */
/* Showing processes the cells, the log and the index. */
#ifndef TW_MMAP_H
#define TW_MMAP_H

#include "device.h"

int tw_mmap_init(void);
void tw_mmap_exit(void);
struct inode *tw_mmap_new_inode(void);
int tw_mmap(struct tw_device *dev, struct vm_area_struct *vma);
void tw_mmap_invalidate(struct tw_device *dev, s64 offset);

/* The bytes of cells for small keys. */
static inline size_t tw_mmap_cells_size(const struct twheel_settings *settings)
{
	if (settings->flags & TWHEEL_NO_CELLS)
		return 0;
	return PAGE_ALIGN(settings->direct_keys * sizeof(struct twheel_cell));
}

#endif /* TW_MMAP_H */
