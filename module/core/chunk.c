// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "chunk.h"

#define TW_CHUNKS_PER_PAGE	((u32)((TW_PAGE_SIZE - sizeof(u64)) / sizeof(struct tw_chunk)))

/*
 * Every chunk is full, except the newest of each queue and these: one that is being
 * emptied into other queues, the oldest of the ready queue, and the one behind a sweep.
 */
#define TW_PARTIAL_CHUNKS	3

struct tw_chunk_page {
	struct tw_chunk_page *next;
	struct tw_chunk chunks[TW_CHUNKS_PER_PAGE];
};

void tw_chunk_pool_init(struct tw_chunk_pool *pool, u32 queues)
{
	INIT_LIST_HEAD(&pool->free);
	pool->queues = queues;
}

/* At worst, each queue ends in a chunk that holds a single entry. */
static u32 tw_chunk_capacity(const struct tw_chunk_pool *pool, u32 chunks)
{
	chunks -= min_t(u32, chunks, TW_PARTIAL_CHUNKS);
	if (chunks <= pool->queues)
		return chunks;
	return pool->queues + (chunks - pool->queues) * TW_CHUNK_ENTRIES;
}

/* Add a page of chunks. False for want of it. */
bool tw_chunk_pool_grow(struct tw_chunk_pool *pool, struct tw_pages *pages)
{
	struct tw_chunk_page *page = tw_page_get(pages, TW_PRIVATE);

	if (!page)
		return false;
	for (u32 i = 0; i < TW_CHUNKS_PER_PAGE; i++)
		list_add_tail(&page->chunks[i].link, &pool->free);
	page->next = pool->pages;
	pool->pages = page;
	pool->chunks += TW_CHUNKS_PER_PAGE;
	pool->capacity = tw_chunk_capacity(pool, pool->chunks);
	return true;
}

static struct tw_chunk *tw_chunk_alloc(struct tw_chunk_pool *pool)
{
	struct tw_chunk *chunk = list_first_entry(&pool->free, struct tw_chunk, link);

	list_del(&chunk->link);
	return chunk;
}

static void tw_chunk_relocate(struct tw_chunk_pool *pool, struct tw_chunk *from)
{
	struct tw_chunk *to = tw_chunk_alloc(pool);

	*to = *from;
	list_add(&to->link, &from->link);
	list_del(&from->link);
	if (to->queue->newest == from)
		to->queue->newest = to;
	if (pool->sweeping == from)
		pool->sweeping = to;
}

static void tw_chunk_page_retire(struct tw_chunk_pool *pool, struct tw_pages *pages)
{
	struct tw_chunk_page *page = pool->pages;

	pool->pages = page->next;
	pool->chunks -= TW_CHUNKS_PER_PAGE;
	pool->capacity = tw_chunk_capacity(pool, pool->chunks);
	tw_page_retire(pages, page, TW_PRIVATE);
}

/* Empty the last page and retire it, if the others have capacity for @entries. */
bool tw_chunk_pool_shrink(struct tw_chunk_pool *pool, u32 entries, struct tw_pages *pages)
{
	struct tw_chunk_page *page = pool->pages;

	if (!page || tw_chunk_capacity(pool, pool->chunks - TW_CHUNKS_PER_PAGE) < entries)
		return false;
	for (u32 i = 0; i < TW_CHUNKS_PER_PAGE; i++)
		if (!page->chunks[i].queue)
			list_del(&page->chunks[i].link);
	for (u32 i = 0; i < TW_CHUNKS_PER_PAGE; i++)
		if (page->chunks[i].queue)
			tw_chunk_relocate(pool, &page->chunks[i]);
	tw_chunk_page_retire(pool, pages);
	return true;
}

/* Retire the pages, whatever they hold. Returns true when done. */
bool tw_chunk_pool_dismantle(struct tw_chunk_pool *pool, struct tw_pages *pages)
{
	while (pool->pages && tw_pages_can_retire(pages, 1))
		tw_chunk_page_retire(pool, pages);
	return !pool->pages;
}

/* Give @queue a new, empty chunk, which the caller then pushes an entry into. */
struct tw_chunk *tw_queue_extend(struct tw_chunk_pool *pool, struct tw_queue *queue)
{
	struct tw_chunk *chunk = tw_chunk_alloc(pool);

	chunk->queue = queue;
	chunk->earliest = tw_queue_earliest(queue);
	chunk->count = 0;
	if (queue->newest) {
		chunk->depth = queue->newest->depth + 1;
		list_add(&chunk->link, &queue->newest->link);
	} else {
		chunk->depth = 0;
		INIT_LIST_HEAD(&chunk->link);
	}
	queue->newest = chunk;
	return chunk;
}

static void tw_sweep_pass(struct tw_chunk_pool *pool, struct tw_chunk *chunk)
{
	if (pool->sweeping != chunk)
		return;
	pool->sweeping = chunk == chunk->queue->newest ? NULL : list_next_entry(chunk, link);
}

/* Take @chunk out of its queue. */
void tw_chunk_detach(struct tw_chunk_pool *pool, struct tw_chunk *chunk)
{
	struct tw_queue *queue = chunk->queue;

	tw_sweep_pass(pool, chunk);
	if (list_empty(&chunk->link)) {
		queue->newest = NULL;
		return;
	}
	if (queue->newest == chunk)
		queue->newest = list_prev_entry(chunk, link);
	list_del(&chunk->link);
}

/* Remove the first @count entries of @chunk, and the chunk itself if that is all. */
void tw_chunk_drop_first(struct tw_chunk_pool *pool, struct tw_chunk *chunk, u32 count)
{
	chunk->count -= count;
	if (!chunk->count) {
		tw_chunk_detach(pool, chunk);
		tw_chunk_free(pool, chunk);
	} else if (count) {
		memmove(chunk->entries, chunk->entries + count,
			chunk->count * sizeof(*chunk->entries));
	}
}

/**
 * tw_chunk_swept() - close the gap that a sweep has left, and move the sweep on
 * @pool: The pool.
 * @chunk: The pool's sweeping chunk, from which the caller has removed some entries.
 * @earliest: The earliest tick of those that remain.
 */
void tw_chunk_swept(struct tw_chunk_pool *pool, struct tw_chunk *chunk, u64 earliest)
{
	struct tw_chunk *older = list_prev_entry(chunk, link);
	u32 moved = 0;

	if (older != chunk->queue->newest) {
		moved = min_t(u32, chunk->count, TW_CHUNK_ENTRIES - older->count);
		memcpy(older->entries + older->count, chunk->entries,
		       moved * sizeof(*chunk->entries));
		older->count += moved;
		earliest = min(earliest, older->earliest);
		if (moved)
			older->earliest = earliest;
	}
	chunk->earliest = earliest;
	tw_sweep_pass(pool, chunk);
	tw_chunk_drop_first(pool, chunk, moved);
}
