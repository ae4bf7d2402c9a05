/* SPDX-License-Identifier: MIT */
/*
 * The caller's side of the cell protocol, as <linux/twheel.h> specifies it. Each
 * operation returns whether the timer was pending, or TW_ASK_ENGINE if a cell cannot
 * do it. None takes a lock.
 */
#ifndef TW_LIB_CELL_H
#define TW_LIB_CELL_H

#include "core/cell.h"
#include "core/hash.h"
#include "core/log.h"
#include "handle.h"

#define TW_ASK_ENGINE	(-1)
/* A race was lost, and the cell has to be read again. */
#define TW_RETRY	(-2)

/* How an add differs from the usual. */
enum tw_add_mode {
	TW_ADD_PLAIN,
	TW_ADD_IF_PENDING,	/* leave a key that is not pending to the engine */
	TW_ADD_IN_ORDER,	/* go behind earlier adds, even if the cell is still filed */
};

/* A key's cell, with its number and what it held when it was read. */
struct tw_seen_cell {
	struct twheel_cell *cell;
	size_t number;
	struct twheel_cell old;
};

#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16
#define TW_HAVE_PAIR_SWAP	true

/* ThreadSanitizer would do this with a lock, which the 8-byte swaps do not take. */
__attribute__((__no_sanitize_thread__))
static inline bool tw_cell_swap_pair(struct twheel_cell *cell, struct twheel_cell old, u64 word)
{
	union {
		struct twheel_cell cell;
		__uint128_t both;
	} from = { old }, to = { { word, old.stamp } };

	return __sync_bool_compare_and_swap((__uint128_t *)cell, from.both, to.both);
}
#else
#define TW_HAVE_PAIR_SWAP	false

static inline bool tw_cell_swap_pair(struct twheel_cell *cell, struct twheel_cell old, u64 word)
{
	return false;
}
#endif

static inline bool tw_cell_swap(struct twheel_cell *cell, u64 old, u64 word)
{
	return __sync_bool_compare_and_swap(&cell->word, old, word);
}

static inline u64 tw_cell_word(const struct twheel_cell *cell)
{
	return __atomic_load_n(&cell->word, __ATOMIC_ACQUIRE);
}

/* The stamp is read first, so that it is no newer than the word or the key. */
static inline struct twheel_cell tw_cell_load(const struct twheel_cell *cell)
{
	u64 stamp = __atomic_load_n(&cell->stamp, __ATOMIC_ACQUIRE);

	return (struct twheel_cell){ tw_cell_word(cell), stamp };
}

/* Convert a deadline to the host's time. False if a cell cannot hold it. */
static inline bool tw_cell_time(const struct twheel *wheel, s64 *deadline)
{
	u64 host = (u64)*deadline - wheel->offset;

	*deadline = host;
	return likely(host < TW_CELL_TIME_LIMIT);
}

/* Try to put @entry at @position of the log. Returns 0, or how the slot differed. */
static inline u64 tw_log_fill(struct twheel_log *log, u64 position, u32 entry)
{
	u64 offer = tw_log_offer_of(position);
	u64 seen = __sync_val_compare_and_swap(&log->slots[position % TWHEEL_LOG_SLOTS], offer,
					       offer | entry);

	if (unlikely(seen != offer))
		return seen ^ offer;
	/* A release, because on arm64 clang's swap may let a later store pass it. */
	atomic64_set_release((atomic64_t *)&log->tail, position + 1);
	return 0;
}

static inline u64 tw_log_tail(const struct twheel_log *log)
{
	return atomic64_read((const atomic64_t *)&log->tail);
}

/* Append @entry to the log. False if that is full. */
static inline bool tw_log_append(struct twheel_log *log, u32 entry)
{
	u64 position = tw_log_tail(log), difference;

	/* Go past what other writers have filled. Slots hold one lap, so this ends. */
	while ((difference = tw_log_fill(log, position++, entry)))
		if (difference >> TWHEEL_LOG_POSITION_SHIFT)
			return false;
	return true;
}

static inline u32 tw_log_entry(u32 number, bool in_order)
{
	return number << TWHEEL_LOG_CELL_SHIFT | in_order * TWHEEL_LOG_IN_ORDER | TWHEEL_LOG_FILLED;
}

/*
 * Arm a cell that was read as @old and has been logged since. The horizon is read after
 * the append: see tw_log_close(). The stamp fails the swap if the entry has been drained.
 */
static inline int tw_cell_arm_logged(const struct twheel_log *log, struct twheel_cell *cell,
				     struct twheel_cell old, s64 deadline)
{
	if (unlikely(deadline < __atomic_load_n(&log->horizon, __ATOMIC_SEQ_CST)))
		return TW_ASK_ENGINE;
	if (unlikely(!tw_cell_swap_pair(cell, old, tw_word_armed(deadline))))
		return TW_RETRY;
	return tw_word_is_armed(old.word);
}

/*
 * The commonest add: one try at moving a small key later. It and the next need few
 * registers, so callers try them first and leave all else to tw_cell_add_general().
 * @key is below the handle's cell_keys. Returns TW_RETRY if the next may work.
 */
static inline int tw_small_postpone(const struct twheel *wheel, u64 key, s64 deadline)
{
	struct twheel_cell *cell = &wheel->cells[key];
	u64 old, word;

	if (!tw_cell_time(wheel, &deadline))
		return TW_ASK_ENGINE;
	old = tw_cell_word(cell);
	word = tw_word_armed(deadline);
	if (word < old)
		return TW_RETRY;
	if (likely(old & TWHEEL_CELL_OPEN && tw_cell_swap(cell, old, word)))
		return tw_word_is_armed(old);
	return TW_ASK_ENGINE;
}

/* One try at starting a small key or moving it earlier. Negative unless it worked. */
static inline int tw_small_bring_forward(const struct twheel *wheel, u64 key, s64 deadline)
{
	struct twheel_cell *cell = &wheel->cells[key];
	struct twheel_cell old = tw_cell_load(cell);
	struct twheel_log *log = wheel->log;

	if (!TW_HAVE_PAIR_SWAP || unlikely(!(old.word & TWHEEL_CELL_OPEN)) ||
	    tw_log_fill(log, tw_log_tail(log), tw_log_entry(key, old.word == TWHEEL_CELL_VACANT)))
		return TW_ASK_ENGINE;
	return tw_cell_arm_logged(log, cell, old, deadline - wheel->offset);
}

/* For a small key. It may give TW_ASK_ENGINE where twheel_add_at() would still use the cell. */
static inline int tw_cell_add_at(const struct twheel *wheel, u64 key, s64 deadline)
{
	int result;

	if (unlikely(key >= wheel->cell_keys))
		return TW_ASK_ENGINE;
	result = tw_small_postpone(wheel, key, deadline);
	if (result == TW_RETRY)
		result = tw_small_bring_forward(wheel, key, deadline);
	return result < 0 ? TW_ASK_ENGINE : result;
}

/* Returns TW_RETRY if the cell is armed and the caller may disarm it. */
static inline int tw_cell_check_cancel(const struct twheel *wheel, u64 word)
{
	if (unlikely(!(word & TWHEEL_CELL_OPEN)))
		return TW_ASK_ENGINE;
	if (!tw_word_is_armed(word))
		return 0;
	return unlikely(READ_ONCE(wheel->log->flags) & TWHEEL_LOG_NO_CANCEL) ? TW_ASK_ENGINE :
									       TW_RETRY;
}

/* For a small key. */
static inline int tw_cell_cancel(const struct twheel *wheel, u64 key)
{
	struct twheel_cell *cell;
	int result;
	u64 old;

	if (unlikely(key >= wheel->cell_keys))
		return TW_ASK_ENGINE;
	cell = &wheel->cells[key];
	do {
		old = tw_cell_word(cell);
		result = tw_cell_check_cancel(wheel, old);
		if (result != TW_RETRY)
			return result;
	} while (unlikely(!tw_cell_swap(cell, old, old - TWHEEL_CELL_ARMED)));
	return 1;
}

/* The bucket of a large key, or NULL if the pool cannot be used. Sets @hash for its tree. */
static inline const u32 *tw_large_bucket(const struct twheel *wheel, u64 key, u64 *hash)
{
	u32 size = __atomic_load_n(&wheel->pool_size, __ATOMIC_ACQUIRE), buckets;

	if (!TW_HAVE_PAIR_SWAP || unlikely(!size))
		return NULL;
	/* Any writer can spoil the log's page, so this is checked. */
	buckets = READ_ONCE(wheel->log->buckets);
	if (unlikely(buckets - 1 >= size))
		return NULL;
	*hash = tw_hash(key, READ_ONCE(wheel->log->secret));
	return &wheel->pool.buckets[tw_hash_bucket(hash, buckets)];
}

static inline const struct twheel_node *tw_large_node(const struct twheel *wheel, size_t number)
{
	return &wheel->pool.nodes[number - TWHEEL_POOL_FIRST];
}

static inline struct twheel_cell *tw_large_cell(const struct twheel *wheel, size_t number)
{
	return &wheel->pool.cells[number - TWHEEL_POOL_FIRST];
}

/*
 * Find a large key's cell and read it. False if it was not found.
 *
 * The cell may pass to another key at any moment. So it is read before its key is
 * checked, and a swap that also checks the stamp cannot then hit another key's timer.
 */
static __always_inline bool tw_large_see(const struct twheel *wheel, u64 key,
					 struct tw_seen_cell *seen)
{
	u64 hash;
	const u32 *link = tw_large_bucket(wheel, key, &hash);
	const struct twheel_node *node;

	if (!link)
		return false;
	/* Once the hash's bits have run out, the search has been misled by a change. */
	for (hash |= 1ULL << 63; (seen->number = READ_ONCE(*link)) && hash; hash >>= 1) {
		node = tw_large_node(wheel, seen->number);
		seen->cell = tw_large_cell(wheel, seen->number);
		seen->old = tw_cell_load(seen->cell);
		if (READ_ONCE(node->key) == key)
			return true;
		link = &node->child[hash & 1];
	}
	return false;
}

static inline bool tw_small_see(const struct twheel *wheel, u64 key, struct tw_seen_cell *seen)
{
	if (unlikely(key >= wheel->cell_keys))
		return false;
	*seen = (struct tw_seen_cell){ &wheel->cells[key], key, tw_cell_load(&wheel->cells[key]) };
	return true;
}

static __always_inline bool tw_cell_see(const struct twheel *wheel, u64 key,
					struct tw_seen_cell *seen)
{
	return tw_small_see(wheel, key, seen) || tw_large_see(wheel, key, seen);
}

/* Move a cell later, if its word and stamp are as seen. TW_RETRY if another way may work. */
static inline int tw_seen_postpone(const struct twheel *wheel, const struct tw_seen_cell *seen,
				   s64 deadline)
{
	u64 old = seen->old.word;

	if (!tw_cell_time(wheel, &deadline))
		return TW_ASK_ENGINE;
	if (likely(old & TWHEEL_CELL_OPEN && tw_word_armed(deadline) >= old &&
		   tw_cell_swap_pair(seen->cell, seen->old, tw_word_armed(deadline))))
		return tw_word_is_armed(old);
	return TW_RETRY;
}

/* Likewise, cancel. */
static inline int tw_seen_cancel(const struct twheel *wheel, const struct tw_seen_cell *seen)
{
	int result = tw_cell_check_cancel(wheel, seen->old.word);

	if (result != TW_RETRY)
		return result;
	if (!tw_cell_swap_pair(seen->cell, seen->old, seen->old.word - TWHEEL_CELL_ARMED))
		return TW_ASK_ENGINE;
	return 1;
}

/* One try at any add, for a @deadline from tw_cell_time(). */
static inline int tw_seen_add(const struct twheel *wheel, const struct tw_seen_cell *seen,
			      s64 deadline, enum tw_add_mode mode)
{
	u64 old = seen->old.word, word = tw_word_armed(deadline);
	bool in_order = mode == TW_ADD_IN_ORDER || old == TWHEEL_CELL_VACANT;

	if (!(old & TWHEEL_CELL_OPEN) || (mode == TW_ADD_IF_PENDING && !tw_word_is_armed(old)))
		return TW_ASK_ENGINE;
	if (word >= old && !in_order) {
		if (TW_HAVE_PAIR_SWAP ? tw_cell_swap_pair(seen->cell, seen->old, word) :
					tw_cell_swap(seen->cell, old, word))
			return tw_word_is_armed(old);
		return TW_RETRY;
	}
	if (!TW_HAVE_PAIR_SWAP || !tw_log_append(wheel->log, tw_log_entry(seen->number, in_order)))
		return TW_ASK_ENGINE;
	return tw_cell_arm_logged(wheel->log, seen->cell, seen->old, deadline);
}

/* One try at moving a large key later. Returns TW_RETRY if the key has a cell. */
static __always_inline int tw_large_postpone(const struct twheel *wheel, u64 key, s64 deadline)
{
	struct tw_seen_cell seen;

	return tw_large_see(wheel, key, &seen) ? tw_seen_postpone(wheel, &seen, deadline) :
						 TW_ASK_ENGINE;
}

/* Any add with no period that a cell can do, on either size of key. */
static inline int tw_cell_add_general(const struct twheel *wheel, u64 key, s64 deadline,
				      enum tw_add_mode mode)
{
	struct tw_seen_cell seen;
	int result;

	if (!tw_cell_time(wheel, &deadline))
		return TW_ASK_ENGINE;
	do {
		if (!tw_cell_see(wheel, key, &seen))
			return TW_ASK_ENGINE;
		result = tw_seen_add(wheel, &seen, deadline, mode);
	} while (result == TW_RETRY);
	return result;
}

static __always_inline int tw_large_cancel(const struct twheel *wheel, u64 key)
{
	struct tw_seen_cell seen;

	return tw_large_see(wheel, key, &seen) ? tw_seen_cancel(wheel, &seen) : TW_ASK_ENGINE;
}

#endif /* TW_LIB_CELL_H */
