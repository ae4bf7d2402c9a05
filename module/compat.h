/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels and CPUs. Kbuild sets the TW_HAVE_* macros. */
#ifndef TW_COMPAT_H
#define TW_COMPAT_H

#include <linux/cpufeature.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>

#ifndef TW_HAVE_HRTIMER_SETUP	/* 6.13 */
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef TW_HAVE_VM_FLAGS_SET	/* 6.3 */
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifdef TW_HAVE_CONST_DEVNODE	/* 6.3 */
#define TW_DEVNODE_CONST const
#else
#define TW_DEVNODE_CONST
#endif

/*
 * Is a 64-bit exchange one instruction? Where it is a retry loop, a process that
 * keeps storing to its cell could hold the kernel in that loop.
 */
static inline bool tw_cpu_suits_cells(void)
{
#ifdef CONFIG_ARM64
	return cpus_have_final_cap(ARM64_HAS_LSE_ATOMICS);
#else
	return IS_ENABLED(CONFIG_X86_64);
#endif
}

#endif /* TW_COMPAT_H */
