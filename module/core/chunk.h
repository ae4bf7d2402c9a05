/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Queues of entries, kept in chunks so that they are read and written in sequence,
 * and the pool that the chunks come from.
 *
 * Pushing an entry cannot fail, because the owner keeps the total within the pool's
 * capacity: the number of entries that fit however they are spread over the queues.
 * So entries can be moved between queues where nothing can be allocated.
 */
#ifndef TW_CHUNK_H
#define TW_CHUNK_H

#include "pages.h"

/* Fifteen chunks of this size fill 4 KiB. The model tests also run with a tiny one. */
#ifndef TW_CHUNK_ENTRIES
#define TW_CHUNK_ENTRIES	29u
#endif

#define TW_NO_TICK		U64_MAX

/* A timer's number, and the tag that it had when it was queued: see block.h. */
struct tw_entry {
	u32 id;
	u32 tag;
} __aligned(8);

/* A ring of chunks with no list head, so the oldest follows the newest. NULL if empty. */
struct tw_queue {
	struct tw_chunk *newest;
};

/**
 * struct tw_chunk - part of a queue
 * @link: In the queue's ring, or on the pool's free list.
 * @queue: The queue, or NULL if the chunk is free.
 * @earliest: In a slot of the wheel, no entry here or in an older chunk is due before this.
 * @count: How many of @entries are in use. A chunk in a queue has at least one.
 * @depth: How many chunks were before it when it was added.
 * @entries: Oldest first.
 */
struct tw_chunk {
	struct list_head link;
	struct tw_queue *queue;
	u64 earliest;
	u32 count;
	u32 depth;
	struct tw_entry entries[TW_CHUNK_ENTRIES];
};

/**
 * struct tw_chunk_pool - the chunks of one engine
 * @free: Those in no queue.
 * @pages: The last page added, which links to the others.
 * @sweeping: The next chunk of the queue that is being swept, or NULL.
 * @chunks: How many there are in all.
 * @queues: How many queues draw on the pool.
 * @capacity: How many entries are sure to fit.
 */
struct tw_chunk_pool {
	struct list_head free;
	struct tw_chunk_page *pages;
	struct tw_chunk *sweeping;
	u32 chunks;
	u32 queues;
	u32 capacity;
};

void tw_chunk_pool_init(struct tw_chunk_pool *pool, u32 queues);
bool tw_chunk_pool_grow(struct tw_chunk_pool *pool, struct tw_pages *pages);
bool tw_chunk_pool_shrink(struct tw_chunk_pool *pool, u32 entries, struct tw_pages *pages);
bool tw_chunk_pool_dismantle(struct tw_chunk_pool *pool, struct tw_pages *pages);

struct tw_chunk *tw_queue_extend(struct tw_chunk_pool *pool, struct tw_queue *queue);
void tw_chunk_detach(struct tw_chunk_pool *pool, struct tw_chunk *chunk);
void tw_chunk_drop_first(struct tw_chunk_pool *pool, struct tw_chunk *chunk, u32 count);
void tw_chunk_swept(struct tw_chunk_pool *pool, struct tw_chunk *chunk, u64 earliest);

static inline struct tw_chunk *tw_queue_oldest(const struct tw_queue *queue)
{
	return list_next_entry(queue->newest, link);
}

static inline u64 tw_queue_earliest(const struct tw_queue *queue)
{
	return queue->newest ? queue->newest->earliest : TW_NO_TICK;
}

/* Step @i through a chunk's entries: oldest first if @order is 1, or newest first if -1. */
#define tw_for_each_entry(i, chunk, order)						\
	for (long i = (order) > 0 ? 0 : (chunk)->count - 1L,				\
	     end = (order) > 0 ? (long)(chunk)->count : -1; i != end; i += (order))

/* @chunk is a queue's newest, or NULL. */
static inline bool tw_chunk_has_room(const struct tw_chunk *chunk)
{
	return likely(chunk && chunk->count < TW_CHUNK_ENTRIES);
}

static inline void tw_chunk_push(struct tw_chunk *chunk, struct tw_entry entry)
{
	chunk->entries[chunk->count++] = entry;
}

static inline void tw_queue_push(struct tw_chunk_pool *pool, struct tw_queue *queue,
				 struct tw_entry entry)
{
	struct tw_chunk *chunk = queue->newest;

	if (!tw_chunk_has_room(chunk))
		chunk = tw_queue_extend(pool, queue);
	tw_chunk_push(chunk, entry);
}

/* After tw_chunk_detach(). */
static inline void tw_chunk_free(struct tw_chunk_pool *pool, struct tw_chunk *chunk)
{
	chunk->queue = NULL;
	list_add(&chunk->link, &pool->free);
}

static inline void tw_chunk_prefetch(const struct tw_chunk *chunk)
{
	for (size_t offset = 0; offset < sizeof(*chunk) + 63; offset += 64)
		prefetch((const char *)chunk + offset);
}

#endif /* TW_CHUNK_H */
