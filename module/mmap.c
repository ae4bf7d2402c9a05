// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping the cells.
 *
 * After the keys' pages comes one more. Its last cell shows the manual clock, and
 * all of its cells read as armed and closed, which means "ask the kernel". So it
 * can stand in for any page that cannot be had. A process at its cap then gets an
 * errno from the ioctl instead of SIGBUS from a load.
 */

#include "account.h"
#include "compat.h"
#include "core/cell.h"
#include "device.h"

size_t tw_mmap_size(const struct twheel_settings *settings)
{
	if (settings->flags & TWHEEL_NO_CELLS)
		return 0;
	return PAGE_ALIGN(settings->direct_keys * sizeof(struct twheel_cell)) + PAGE_SIZE;
}

static pgoff_t tw_mmap_pages(const struct tw_device *dev)
{
	return tw_mmap_size(&dev->engine.settings) / PAGE_SIZE;
}

void tw_mmap_show_clock(struct tw_device *dev)
{
	struct twheel_cell *cells;

	if (!dev->last_page)
		return;
	cells = page_address(dev->last_page);
	tw_cell_set_visit(&cells[TW_CELLS_PER_PAGE - 1], dev->engine.now);
}

/* Before the wheel is in use, so without its lock. */
int tw_mmap_setup(struct tw_device *dev)
{
	struct twheel_cell *cells;
	struct page *page;

	if (!tw_mmap_pages(dev))
		return 0;
	page = tw_account_alloc_page();
	if (IS_ERR(page))
		return PTR_ERR(page);

	cells = page_address(page);
	for (unsigned int i = 0; i < TW_CELLS_PER_PAGE; i++)
		tw_cell_set(&cells[i], true);
	list_add(&page->lru, &dev->pages);
	dev->last_page = page;
	tw_mmap_show_clock(dev);
	return 0;
}

static struct page *tw_cell_page(struct tw_device *dev, pgoff_t index)
{
	struct twheel_cell *cells;

	if (index == tw_mmap_pages(dev) - 1)
		return dev->last_page;
	do {
		tw_device_lock(dev);
		cells = tw_engine_cell_page(&dev->engine, index);
		tw_device_unlock(dev);
	} while (!cells && !tw_device_grow(dev));
	return cells ? virt_to_page(cells) : dev->last_page;
}

/* The mapping holds the file, so the wheel and its pages outlive it. */
static vm_fault_t tw_fault(struct vm_fault *vmf)
{
	struct tw_device *dev = vmf->vma->vm_private_data;

	if (vmf->pgoff >= tw_mmap_pages(dev))
		return VM_FAULT_SIGBUS;
	vmf->page = tw_cell_page(dev, vmf->pgoff);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct tw_vm_ops = {
	.fault = tw_fault,
};

int tw_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct tw_device *dev = file->private_data;
	int err = tw_file_use(file, FMODE_READ | FMODE_WRITE);
	pgoff_t pages;

	if (err)
		return err;
	pages = tw_mmap_pages(dev);
	if (!pages)
		return -ENODEV;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff > pages ||
	    vma_pages(vma) > pages - vma->vm_pgoff)
		return -EINVAL;

	/* Else mlockall() or a core dump would allocate every page. */
	vm_flags_set(vma, VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &tw_vm_ops;
	vma->vm_private_data = dev;
	return 0;
}
