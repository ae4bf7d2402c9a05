// SPDX-License-Identifier: GPL-2.0
/*
 * A fault allocates nothing. Where the engine has no page it maps one of zeros, whose
 * cells are closed and whose buckets are empty, so the caller goes on to an ioctl. When
 * the engine gains or loses a page, that offset is unmapped from every process.
 *
 * Pages are mapped by frame number, so nothing can take a reference to one, and it can
 * be freed as soon as it has been unmapped.
 */

#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "compat.h"
#include "mmap.h"

/* Each area begins at a multiple of this. */
#define TW_AREA_PAGES	((pgoff_t)(TWHEEL_MAP_POOL >> PAGE_SHIFT))

static struct vfsmount *tw_mount;

static bool tw_area_is_read_only(s64 offset)
{
	return offset >= TWHEEL_MAP_NODES;
}

static size_t tw_area_size(const struct tw_device *dev, pgoff_t area)
{
	switch (area) {
	case TWHEEL_MAP_CELLS / TWHEEL_MAP_POOL:
		return tw_mmap_cells_size(&dev->engine.settings);
	case TWHEEL_MAP_POOL / TWHEEL_MAP_POOL:
		return TW_POOL_CELLS_SIZE;
	case TWHEEL_MAP_LOG / TWHEEL_MAP_POOL:
		return PAGE_SIZE;
	case TWHEEL_MAP_NODES / TWHEEL_MAP_POOL:
		return TW_POOL_NODES_SIZE;
	case TWHEEL_MAP_BUCKETS / TWHEEL_MAP_POOL:
		return TW_POOL_BUCKETS_SIZE;
	default:
		return 0;
	}
}

static struct page *tw_page_at(struct tw_device *dev, s64 offset)
	__must_hold(&dev->map_lock)
{
	void *memory;

	if (offset == TWHEEL_MAP_LOG)
		return virt_to_page(dev->engine.log.shared);
	spin_lock_bh(&dev->lock);
	memory = tw_store_mapped_page(&dev->engine.store, offset);
	spin_unlock_bh(&dev->lock);
	if (memory)
		return virt_to_page(memory);
	/* A swap can still land on a cell whose page has just gone, so that must be writable. */
	return tw_area_is_read_only(offset) ? ZERO_PAGE(0) : virt_to_page(dev->stand_in);
}

/* The mapping holds the file, so the wheel outlives it. */
static vm_fault_t tw_fault(struct vm_fault *vmf)
{
	struct tw_device *dev = vmf->vma->vm_private_data;
	struct page *page;
	vm_fault_t result;

	mutex_lock(&dev->map_lock);
	page = tw_page_at(dev, (s64)vmf->pgoff << PAGE_SHIFT);
	result = vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(page));
	mutex_unlock(&dev->map_lock);
	return result;
}

static const struct vm_operations_struct tw_vm_ops = {
	.fault = tw_fault,
};

/* The engine has gained or lost the page at @offset. Make every process fault on it again. */
void tw_mmap_invalidate(struct tw_device *dev, s64 offset)
{
	mutex_lock(&dev->map_lock);
	unmap_mapping_range(dev->inode->i_mapping, offset, PAGE_SIZE, 1);
	mutex_unlock(&dev->map_lock);
}

int tw_mmap(struct tw_device *dev, struct vm_area_struct *vma)
{
	pgoff_t pages = tw_area_size(dev, vma->vm_pgoff / TW_AREA_PAGES) >> PAGE_SHIFT;
	pgoff_t first = vma->vm_pgoff % TW_AREA_PAGES;

	if (!dev->stand_in)
		return -ENODEV;
	if (!(vma->vm_flags & VM_SHARED) || first > pages || vma_pages(vma) > pages - first)
		return -EINVAL;
	if (tw_area_is_read_only((s64)vma->vm_pgoff << PAGE_SHIFT)) {
		/* The engine trusts the index, so mprotect() must not make it writable. */
		if (vma->vm_flags & VM_WRITE)
			return -EACCES;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &tw_vm_ops;
	vma->vm_private_data = dev;
	return 0;
}

/* Every open of /dev/twheel has the same inode, so each wheel needs one of its own. */
struct inode *tw_mmap_new_inode(void)
{
	return alloc_anon_inode(tw_mount->mnt_sb);
}

static int tw_fs_init_context(struct fs_context *context)
{
	return init_pseudo(context, ANON_INODE_FS_MAGIC) ? 0 : -ENOMEM;
}

/* It has no owner, or its mount would keep the module loaded. */
static struct file_system_type tw_fs_type = {
	.name = "twheel",
	.init_fs_context = tw_fs_init_context,
	.kill_sb = kill_anon_super,
};

int __init tw_mmap_init(void)
{
	tw_mount = kern_mount(&tw_fs_type);
	return PTR_ERR_OR_ZERO(tw_mount);
}

void tw_mmap_exit(void)
{
	kern_unmount(tw_mount);
}
