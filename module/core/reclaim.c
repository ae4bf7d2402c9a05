// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A round has three phases, each in steps of bounded cost:
 *
 * 1. Go through the blocks, end the timers that were cancelled through their cells, and
 *    free the blocks that are left empty.
 * 2. If stale entries are a large share, sweep every queue.
 * 3. Shrink the index and the chunk pool.
 *
 * The engine cannot see a cancel through a cell. So a round begins when the memory has
 * doubled, which costs each page a constant amount, and an idle wheel is sampled.
 */

#include "reclaim.h"
#include "sweep.h"
#include "timer.h"

/* Growth that starts no round, so that a steady load does not free and allocate in turn. */
#define TW_SLACK_PAGES		((3u << 20) / TW_PAGE_SIZE)
/* Fewer stale entries than this are not worth a sweep, unless memory has run out. */
#define TW_SLACK_ENTRIES	32
/* An idle wheel's sample gives up after this share of its blocks has been found in use. */
#define TW_SAMPLE_SHARE		32

/* Returns how many timers of the block are still pending, or -EAGAIN if it stopped short. */
static int tw_block_end_cancelled(struct tw_engine *engine, struct tw_block *block, u32 number)
{
	const struct tw_timer *end = block->timers + TW_BLOCK_TIMERS;
	u32 large_keys = engine->store.index.count;
	int pending = 0;

	for (const struct tw_timer *timer = block->timers; timer < end; timer++) {
		struct tw_ref ref;

		if (timer->tag == TW_VACANT)
			continue;
		ref = tw_ref_in(block, number * TW_BLOCK_TIMERS + (timer - block->timers));
		if (!(timer->tag & TW_OPEN) || likely(tw_word_is_armed(tw_cell_read(ref.cell))) ||
		    !tw_timer_end_cancelled(engine, ref))
			pending++;
		else if (large_keys - engine->store.index.count == TW_POOLED_ENDS)
			return -EAGAIN;
	}
	return pending;
}

/* End a block's cancelled timers, or some, from a zero @number. Returns true after the last. */
bool tw_reclaim_cancelled(struct tw_engine *engine, u32 *number)
{
	struct tw_block *block;

	if (!engine->store.has_cells || !engine->timers)
		return true;
	block = tw_store_next_block(&engine->store, number);
	if (block && tw_block_end_cancelled(engine, block, *number) != -EAGAIN)
		++*number;
	return *number >= TW_BLOCKS_END;
}

static u32 tw_stale_entries(const struct tw_engine *engine)
{
	return engine->entries - min(engine->entries, engine->timers);
}

static void tw_sweep_all(struct tw_engine *engine)
{
	engine->reclaim.sweeping = true;
	engine->reclaim.queue = 0;
}

static void tw_sweep_if_worthwhile(struct tw_engine *engine)
{
	if (!engine->reclaim.sweeping &&
	    tw_stale_entries(engine) > engine->timers + TW_SLACK_ENTRIES)
		tw_sweep_all(engine);
}

static void tw_reclaim_block(struct tw_engine *engine)
{
	struct tw_reclaim *reclaim = &engine->reclaim;
	struct tw_block *block = tw_store_next_block(&engine->store, &reclaim->block);
	u32 before = engine->timers;

	if (block) {
		int pending = tw_block_end_cancelled(engine, block, reclaim->block);

		if (pending == -EAGAIN)
			return;
		if (!pending && tw_store_close_block(&engine->store, reclaim->block))
			tw_store_retire_block(&engine->store, reclaim->block, &engine->pages);
		else if ((u32)pending >= before - engine->timers)
			reclaim->busy_blocks_left--;
		reclaim->block++;
	}
	if (reclaim->block >= TW_BLOCKS_END) {
		reclaim->block = 0;
		reclaim->busy_blocks_left = 0;
	}
	if (!reclaim->busy_blocks_left) {
		tw_sweep_if_worthwhile(engine);
		reclaim->shrinking = true;
	}
}

/* The ready queue comes last. */
static void tw_reclaim_entries(struct tw_engine *engine)
{
	struct tw_reclaim *reclaim = &engine->reclaim;
	int budget = TW_RUN_BUDGET;

	while ((budget = tw_sweep_continue(engine, budget)) > 0) {
		const struct tw_queue *queue;

		if (reclaim->queue == U32_MAX) {
			reclaim->sweeping = false;
			return;
		}
		queue = tw_wheel_next_queue(&engine->wheel, &reclaim->queue);
		if (!queue) {
			queue = &engine->ready;
			reclaim->queue = U32_MAX;
		}
		tw_sweep_begin(engine, queue);
		budget -= 2;
	}
}

static void tw_reclaim_spare_room(struct tw_engine *engine)
{
	u32 entries = tw_engine_entries_needed(engine) + engine->log.window;
	struct tw_pages *pages = &engine->pages;

	if (tw_index_shrink(&engine->store.index, pages)) {
		tw_engine_show_index(engine);
		return;
	}
	for (int i = 0; i < 4; i++) {
		if (tw_chunk_pool_shrink(&engine->wheel.pool, entries + entries / 4, pages))
			continue;
		engine->reclaim.shrinking = false;
		engine->reclaim.base_pages = min(engine->reclaim.base_pages, pages->count);
		return;
	}
}

static bool tw_reclaim_in_progress(const struct tw_engine *engine)
{
	const struct tw_reclaim *reclaim = &engine->reclaim;

	return reclaim->busy_blocks_left || reclaim->sweeping || reclaim->shrinking;
}

/* Do a bounded part of the round, with no page in the retired list. False once it is over. */
bool tw_reclaim_step(struct tw_engine *engine)
{
	if (engine->reclaim.busy_blocks_left)
		tw_reclaim_block(engine);
	else if (engine->reclaim.sweeping)
		tw_reclaim_entries(engine);
	else if (engine->reclaim.shrinking)
		tw_reclaim_spare_room(engine);
	return tw_reclaim_in_progress(engine);
}

static void tw_reclaim_all_blocks(struct tw_engine *engine)
{
	engine->reclaim.block = 0;
	engine->reclaim.busy_blocks_left = U32_MAX;
	engine->reclaim.base_pages = engine->pages.count;
	engine->reclaim.peak_timers = 0;
}

/* The engine wants a page. Returns whether some steps should be taken first. */
bool tw_reclaim_on_growth(struct tw_engine *engine)
{
	struct tw_reclaim *reclaim = &engine->reclaim;

	if (!tw_reclaim_in_progress(engine) &&
	    engine->pages.count > 2 * reclaim->base_pages + TW_SLACK_PAGES)
		tw_reclaim_all_blocks(engine);
	reclaim->peak_timers = max(reclaim->peak_timers, engine->timers);
	tw_sweep_if_worthwhile(engine);
	return tw_reclaim_in_progress(engine);
}

/*
 * No page can be had. Returns whether there is a round to finish before giving up. It
 * takes the end of a share of the timers to earn another, so a caller that keeps trying
 * at its limit is refused quickly.
 */
bool tw_reclaim_on_shortage(struct tw_engine *engine)
{
	u32 peak = engine->reclaim.peak_timers;

	if (!engine->short_of_memory || engine->timers < peak - peak / 64) {
		tw_engine_set_short_of_memory(engine, true);
		tw_reclaim_all_blocks(engine);
		tw_sweep_all(engine);
	} else if (tw_engine_spare_entries(engine) <= 1 && tw_stale_entries(engine)) {
		tw_sweep_all(engine);
	}
	return tw_reclaim_in_progress(engine);
}

/* Begin a whole round if that is sure to pay, else a sample that goes on while it does. */
void tw_reclaim_when_idle(struct tw_engine *engine)
{
	if (engine->short_of_memory)
		tw_engine_set_short_of_memory(engine, false);
	if (tw_reclaim_emptied(engine))
		tw_reclaim_all_blocks(engine);
	else if (!engine->reclaim.busy_blocks_left)
		engine->reclaim.busy_blocks_left = engine->store.block_count / TW_SAMPLE_SHARE + 4;
}
