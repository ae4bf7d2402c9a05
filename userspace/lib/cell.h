/* SPDX-License-Identifier: MIT */
/* The caller's side of the cell protocol, as <linux/twheel.h> specifies it. */
#ifndef TW_LIB_CELL_H
#define TW_LIB_CELL_H

#include "handle.h"

/* What these functions return when the cell cannot do it. */
#define TW_ASK_ENGINE	(-1)

#define TW_CELL_FLAGS	(TWHEEL_CELL_OPEN | TWHEEL_CELL_ARMED)

#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16
/* ThreadSanitizer would do this with a lock, which the 8-byte swaps do not take. */
__attribute__((__no_sanitize_thread__))
static inline bool tw_cell_swap_pair(struct twheel_cell *cell, u64 old, u64 new, s64 visit)
{
	union {
		struct twheel_cell cell;
		__uint128_t both;
	} from = { { old, visit } }, to = { { new, visit } };

	return __sync_bool_compare_and_swap((__uint128_t *)cell, from.both, to.both);
}

/*
 * Returns 1 if the word was swapped, 0 to start over, or TW_ASK_ENGINE. Checking
 * the visit and then swapping only the word is not enough: in between, the engine
 * can file the timer for a later visit and put back the very same word.
 */
static __always_inline int tw_cell_swap_earlier(struct twheel_cell *cell, u64 old, u64 new)
{
	s64 visit = __atomic_load_n(&cell->visit, __ATOMIC_RELAXED);

	if ((s64)(new >> TWHEEL_CELL_SHIFT) < visit)
		return TW_ASK_ENGINE;
	return tw_cell_swap_pair(cell, old, new, visit);
}
#else
static inline int tw_cell_swap_earlier(struct twheel_cell *cell, u64 old, u64 new)
{
	return TW_ASK_ENGINE;
}
#endif

static __always_inline u64 tw_cell_load(const struct twheel_cell *cell)
{
	return __atomic_load_n(&cell->word, __ATOMIC_ACQUIRE);
}

static __always_inline bool tw_cell_swap(struct twheel_cell *cell, u64 old, u64 new)
{
	return __sync_bool_compare_and_swap(&cell->word, old, new);
}

/*
 * Re-arm a key whose cell has all the bits in @needs. Returns whether it was pending.
 * In a @hurry it makes one try, and only at a later deadline: that needs no stack.
 */
static __always_inline int tw_cell_rearm(const struct twheel *wheel, u64 key, s64 deadline,
					 unsigned int needs, bool hurry)
{
	u64 host = (u64)deadline - wheel->offset;
	u64 old, new = host << TWHEEL_CELL_SHIFT | TW_CELL_FLAGS;
	struct twheel_cell *cell;
	int swapped;

	if (unlikely(key >= wheel->add_keys || host >= TWHEEL_TIME_MAX))
		return TW_ASK_ENGINE;
	cell = &wheel->cells[key];
	do {
		old = tw_cell_load(cell);
		if (unlikely((old & needs) != needs))
			return TW_ASK_ENGINE;
		if (hurry)
			return likely(new >= old && tw_cell_swap(cell, old, new)) ?
			       (int)(old & TWHEEL_CELL_ARMED) : TW_ASK_ENGINE;
		swapped = likely(new >= old) ? tw_cell_swap(cell, old, new) :
					       tw_cell_swap_earlier(cell, old, new);
	} while (unlikely(!swapped));
	return swapped < 0 ? TW_ASK_ENGINE : (int)(old & TWHEEL_CELL_ARMED);
}

static __always_inline int tw_cell_add_at(const struct twheel *wheel, u64 key, s64 deadline,
					  unsigned int needs)
{
	return tw_cell_rearm(wheel, key, deadline, needs, false);
}

/* The same from now. The clock is read only if the cell is likely to do it. */
static __always_inline int tw_cell_add(const struct twheel *wheel, u64 key, s64 delay,
				       unsigned int needs)
{
	if (key >= wheel->add_keys || delay <= 0 || delay >= TWHEEL_TIME_MAX ||
	    !(tw_cell_load(&wheel->cells[key]) & TWHEEL_CELL_OPEN))
		return TW_ASK_ENGINE;
	return tw_cell_add_at(wheel, key, (u64)tw_now(wheel) + delay, needs);
}

static __always_inline int tw_cell_cancel(const struct twheel *wheel, u64 key)
{
	struct twheel_cell *cell;
	u64 old;

	if (unlikely(key >= wheel->cancel_keys))
		return TW_ASK_ENGINE;
	cell = &wheel->cells[key];
	do {
		old = tw_cell_load(cell);
		if (!(old & TWHEEL_CELL_ARMED))
			return 0;
		if (unlikely(!(old & TWHEEL_CELL_OPEN)))
			return TW_ASK_ENGINE;
	} while (unlikely(!tw_cell_swap(cell, old, old - TWHEEL_CELL_ARMED)));
	return 1;
}

#endif /* TW_LIB_CELL_H */
