/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* From a large key to its bucket, as the uapi header specifies. The library uses this too. */
#ifndef TW_HASH_H
#define TW_HASH_H

#include "env.h"

/* An index with fewer buckets than this is likely to be in the cache, and is not prefetched. */
#define TW_CACHED_BUCKETS	16384

/* @secret is odd, so each step is reversible and two keys never share a hash. */
static inline u64 tw_hash(u64 key, u64 secret)
{
	return swab64(swab64(key * secret) * secret);
}

/* The bucket for @hash among @buckets. Leaves in @hash the bits that choose children. */
static inline u32 tw_hash_bucket(u64 *hash, u32 buckets)
{
	unsigned int bits = ilog2(buckets);

	/* One more bit counts in the buckets that have split. */
	bits += (*hash & ((1U << bits) - 1)) + (1U << bits) < buckets;
	buckets = *hash & ((1U << bits) - 1);
	*hash >>= bits;
	return buckets;
}

#endif /* TW_HASH_H */
