/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The engine's side of the cell protocol. The uapi header has the other side.
 *
 * Cells are hostile input. The engine goes by its own record of which cells are open,
 * reads only their words, and takes every value as a valid state. Nothing here retries,
 * so no writer can hold the engine up.
 */
#ifndef TW_CELL_H
#define TW_CELL_H

#include "env.h"

#define TW_CELL_CLOSED		0ULL
/* Deadlines from this one on cannot be told from a vacant cell's. */
#define TW_CELL_TIME_LIMIT	(TWHEEL_TIME_MAX - 1)

/* The areas of the mapping through which a large key's cell is found. */
#define TW_POOL_CELLS_SIZE	(TWHEEL_POOL_SIZE * sizeof(struct twheel_cell))
#define TW_POOL_NODES_SIZE	(TWHEEL_POOL_SIZE * sizeof(struct twheel_node))
#define TW_POOL_BUCKETS_SIZE	(TWHEEL_POOL_SIZE * sizeof(u32))

static inline u64 tw_word_armed(s64 deadline)
{
	return (u64)deadline << TWHEEL_CELL_SHIFT | TWHEEL_CELL_OPEN | TWHEEL_CELL_ARMED;
}

static inline bool tw_word_is_armed(u64 word)
{
	return word & TWHEEL_CELL_ARMED;
}

static inline s64 tw_word_deadline(u64 word)
{
	return word >> TWHEEL_CELL_SHIFT;
}

static inline u64 tw_cell_read(struct twheel_cell *cell)
{
	return atomic64_read((atomic64_t *)&cell->word);
}

/*
 * Send every writer to the ioctl, and learn what they had done. This is an exchange
 * because clearing one bit is a retry loop on x86.
 */
static inline u64 tw_cell_close(struct twheel_cell *cell)
{
	return atomic64_xchg((atomic64_t *)&cell->word, TW_CELL_CLOSED);
}

/* For a closed cell. The release keeps a writer from pairing @word with an old key. */
static inline void tw_cell_set(struct twheel_cell *cell, u64 word)
{
	atomic64_set_release((atomic64_t *)&cell->word, word);
}

/* Make every 16-byte swap that was begun before now fail. */
static inline void tw_cell_stamp(struct twheel_cell *cell, u64 stamp)
{
	atomic64_set((atomic64_t *)&cell->stamp, stamp);
}

/*
 * The same for a cell that may pass to another key, whose writers must not pair the new
 * stamp with the word from before the close. In userspace, the exchange does not order that.
 */
static inline void tw_cell_stamp_closed(struct twheel_cell *cell, u64 stamp)
{
	atomic64_set_release((atomic64_t *)&cell->stamp, stamp);
}

#endif /* TW_CELL_H */
