/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All that the core asks of its surroundings. It is built into the module and
 * into the library, which supplies the same few helpers under the same names.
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
#include <linux/overflow.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "../trace.h"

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
