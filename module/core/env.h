/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The kernel helpers that the core uses. The core is also built into the library,
 * where hosted.h supplies them under the same names.
 */
#ifndef TW_ENV_H
#define TW_ENV_H

#include <linux/twheel.h>

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/bitmap.h>
#include <linux/err.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/overflow.h>
#include <linux/prefetch.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/swab.h>

#include "trace.h"

#define TW_PAGE_SIZE	PAGE_SIZE

/* Running out is the caller's ENOMEM, not a reason to log or to kill anyone. */
#define TW_GFP		(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static inline void *tw_zalloc(size_t size)
{
	return kvmalloc(size, TW_GFP);
}

static inline void tw_free(void *memory)
{
	kvfree(memory);
}

#else
#include "hosted.h"
#endif

#endif /* TW_ENV_H */
