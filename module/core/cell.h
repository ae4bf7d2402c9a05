/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The engine's side of the cell protocol; the uapi header has the other side.
 *
 * Cells are hostile input. Only an open cell's word is ever read, only the value
 * that closes it changes a timer, and every value is a valid state. The truth
 * about a closed cell is in its timer. Nothing here retries, so no writer can
 * hold the engine up.
 */
#ifndef TW_CELL_H
#define TW_CELL_H

#include "env.h"

static inline atomic64_t *tw_cell_word(struct twheel_cell *cell)
{
	return (atomic64_t *)&cell->word;
}

/* What an open cell's word says: a deadline, or -1 if the timer was cancelled. */
static inline s64 tw_cell_decode(u64 word)
{
	return word & TWHEEL_CELL_ARMED ? (s64)(word >> TWHEEL_CELL_SHIFT) : -1;
}

static inline s64 tw_cell_peek(struct twheel_cell *cell)
{
	return tw_cell_decode(atomic64_read(tw_cell_word(cell)));
}

/*
 * Send every writer to the ioctl, and learn what they had done. This is an
 * exchange because clearing one bit is a retry loop on x86.
 */
static inline s64 tw_cell_close(struct twheel_cell *cell)
{
	return tw_cell_decode(atomic64_xchg(tw_cell_word(cell), TWHEEL_CELL_ARMED));
}

/* Say whether the timer of a closed cell is pending. */
static inline void tw_cell_set(struct twheel_cell *cell, bool pending)
{
	atomic64_set_release(tw_cell_word(cell), pending ? TWHEEL_CELL_ARMED : 0);
}

/* Only while the cell is closed, when no writer's swap can succeed. */
static inline void tw_cell_set_visit(struct twheel_cell *cell, s64 visit)
{
	atomic64_set((atomic64_t *)&cell->visit, visit);
}

/* The release keeps a writer from pairing the new word with the old visit. */
static inline void tw_cell_open(struct twheel_cell *cell, s64 deadline)
{
	atomic64_set_release(tw_cell_word(cell), (u64)deadline << TWHEEL_CELL_SHIFT |
			     TWHEEL_CELL_OPEN | TWHEEL_CELL_ARMED);
}

#endif /* TW_CELL_H */
