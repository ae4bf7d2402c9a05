// SPDX-License-Identifier: MIT

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel.h"

/* The flags of an operation that a module without TWHEEL_INFO_V1_1 does not know. */
#define TW_V1_1_FLAGS	(TWHEEL_MOVE | TWHEEL_RENEW | TWHEEL_IF_NOT_DUE | TWHEEL_IF_TOKEN)

static int tw_ioctl(int fd, unsigned int cmd, const void *arg)
{
	int result = ioctl(fd, cmd, arg);

	return unlikely(result < 0) ? -errno : result;
}

static bool tw_module_is_old(const struct twheel *wheel)
{
	return unlikely(!(wheel->info.flags & TWHEEL_INFO_V1_1));
}

static int tw_kernel_apply(struct twheel *wheel, struct twheel_op *op)
{
	if (tw_module_is_old(wheel) && op->flags & TW_V1_1_FLAGS)
		return -EOPNOTSUPP;
	return tw_ioctl(wheel->fd, op->opcode == TWHEEL_OP_ADD ? TWHEEL_IOC_ADD : TWHEEL_IOC_CANCEL,
			op);
}

static int tw_kernel_submit(struct twheel *wheel, struct twheel_op *ops, u32 count)
{
	struct twheel_batch_args args = { .ops = (uintptr_t)ops, .count = count };
	int done = tw_ioctl(wheel->fd, TWHEEL_IOC_BATCH, &args);

	for (int i = 0; tw_module_is_old(wheel) && i < done; i++)
		if (ops[i].flags & TW_V1_1_FLAGS)
			ops[i].result = -EOPNOTSUPP;
	return done;
}

static int tw_kernel_clear(struct twheel *wheel)
{
	return tw_module_is_old(wheel) ? -EOPNOTSUPP : tw_ioctl(wheel->fd, TWHEEL_IOC_CLEAR, NULL);
}

/*
 * ioctl() is no cancellation point, so cancellation is made asynchronous around it. It
 * can then strike just after the call has returned, which is why this takes no event.
 */
static int tw_kernel_block(const struct twheel *wheel, struct twheel_wait_args args, s64 end)
{
	int type, result;

	args.flags = TWHEEL_WAIT_ONLY;
	args.timeout_ns = end == TWHEEL_NEVER ? end : end - tw_clock_read(CLOCK_MONOTONIC);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	result = tw_ioctl(wheel->fd, TWHEEL_IOC_WAIT, &args);
	pthread_setcanceltype(type, NULL);
	return result;
}

static int tw_kernel_wait(struct twheel *wheel, struct twheel_event *events, u32 max, s64 timeout)
{
	struct twheel_wait_args args = {
		.events = (uintptr_t)events,
		.count = max,
		.timeout_ns = tw_module_is_old(wheel) ? timeout : 0,
		.stop = (uintptr_t)&wheel->stop,
	};
	bool blocks = timeout > 0 && !tw_module_is_old(wheel);
	int result = 0;

	/* A caller that has kept up is likely to sleep, so looking first would waste a call. */
	if (!blocks || !READ_ONCE(wheel->emptied))
		result = tw_ioctl(wheel->fd, TWHEEL_IOC_WAIT, &args);
	if (blocks && !result) {
		s64 end = tw_timeout_end(timeout);

		while (!result && (result = tw_kernel_block(wheel, args, end)) > 0)
			result = tw_ioctl(wheel->fd, TWHEEL_IOC_WAIT, &args);
	}
	WRITE_ONCE(wheel->emptied, result < (int)max);
	return result;
}

static void tw_kernel_shutdown(struct twheel *wheel)
{
	tw_ioctl(wheel->fd, TWHEEL_IOC_WAKE, NULL);
}

static int tw_kernel_advance(struct twheel *wheel, s64 delta)
{
	return tw_ioctl(wheel->fd, TWHEEL_IOC_ADVANCE, &delta);
}

static int tw_kernel_info(const struct twheel *wheel, struct twheel_info *info)
{
	return tw_ioctl(wheel->fd, TWHEEL_IOC_INFO, info);
}

static s64 tw_kernel_now(const struct twheel *wheel)
{
	struct twheel_info info = wheel->info;

	tw_kernel_info(wheel, &info);
	return info.now;
}

static int tw_kernel_query(struct twheel *wheel, struct twheel_entry *entry)
{
	return tw_ioctl(wheel->fd, TWHEEL_IOC_QUERY, entry);
}

static int tw_kernel_list(struct twheel *wheel, u64 *cursor, struct twheel_entry *entries, u32 max)
{
	struct twheel_list_args args = {
		.entries = (uintptr_t)entries,
		.count = max,
		.cursor = *cursor,
	};
	int count = tw_ioctl(wheel->fd, TWHEEL_IOC_LIST, &args);

	*cursor = args.cursor;
	return count;
}

static int tw_kernel_next(struct twheel *wheel, s64 *time)
{
	return tw_ioctl(wheel->fd, TWHEEL_IOC_NEXT, time);
}

static int tw_kernel_stats(struct twheel *wheel, struct twheel_stats *stats)
{
	return tw_ioctl(wheel->fd, TWHEEL_IOC_STATS, stats);
}

static int tw_kernel_publish(struct twheel *wheel, const struct twheel_name_args *args)
{
	return tw_ioctl(wheel->fd, TWHEEL_IOC_PUBLISH, args);
}

int tw_kernel_unpublish(int fd, const struct twheel_name_args *args)
{
	return tw_ioctl(fd, TWHEEL_IOC_UNPUBLISH, args);
}

static int tw_kernel_fd(const struct twheel *wheel)
{
	return wheel->fd;
}

/* NULL on failure. Cells only save time, so a handle that cannot have them goes without. */
static void *tw_map(const struct twheel *wheel, off_t offset, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, wheel->fd, offset);

	return memory == MAP_FAILED ? NULL : memory;
}

static void tw_unmap(const void *memory, size_t size)
{
	if (memory)
		munmap((void *)memory, size);
}

static bool tw_kernel_map_pool(struct twheel *wheel)
{
	struct tw_pool *pool = &wheel->pool;

	pool->cells = tw_map(wheel, TWHEEL_MAP_POOL, TW_POOL_CELLS_SIZE, PROT_READ | PROT_WRITE);
	pool->nodes = tw_map(wheel, TWHEEL_MAP_NODES, TW_POOL_NODES_SIZE, PROT_READ);
	pool->buckets = tw_map(wheel, TWHEEL_MAP_BUCKETS, TW_POOL_BUCKETS_SIZE, PROT_READ);
	return pool->cells && pool->nodes && pool->buckets;
}

static void tw_kernel_close(struct twheel *wheel)
{
	tw_unmap(wheel->pool.buckets, TW_POOL_BUCKETS_SIZE);
	tw_unmap(wheel->pool.nodes, TW_POOL_NODES_SIZE);
	tw_unmap(wheel->pool.cells, TW_POOL_CELLS_SIZE);
	tw_unmap(wheel->cells, wheel->info.map_size);
	tw_unmap(wheel->log, sizeof(*wheel->log));
	close(wheel->fd);
}

static const struct tw_backend tw_kernel_backend = {
	.apply		= tw_kernel_apply,
	.submit		= tw_kernel_submit,
	.clear		= tw_kernel_clear,
	.wait		= tw_kernel_wait,
	.shutdown	= tw_kernel_shutdown,
	.advance	= tw_kernel_advance,
	.now		= tw_kernel_now,
	.query		= tw_kernel_query,
	.list		= tw_kernel_list,
	.next		= tw_kernel_next,
	.info		= tw_kernel_info,
	.stats		= tw_kernel_stats,
	.publish	= tw_kernel_publish,
	.fd		= tw_kernel_fd,
	.map_pool	= tw_kernel_map_pool,
	.close		= tw_kernel_close,
};

/* The handle keeps a copy of the settings, so they must not change after this. */
static int tw_fix_settings(struct twheel *wheel, const struct twheel_settings *settings)
{
	int err;

	if (wheel->info.flags & TWHEEL_INFO_FIXED)
		return 0;
	if (tw_module_is_old(wheel) && settings->clock == TWHEEL_CLOCK_REALTIME)
		return -EOPNOTSUPP;
	err = tw_ioctl(wheel->fd, TWHEEL_IOC_SETUP, settings);
	return err && err != -EBUSY ? err : tw_kernel_info(wheel, &wheel->info);
}

/*
 * Make @wheel a handle on @fd, which it keeps even on failure. @settings are for a wheel
 * that has none yet.
 */
int tw_kernel_open(struct twheel *wheel, int fd, const struct twheel_settings *settings)
{
	int err;

	wheel->fd = fd;
	wheel->backend = &tw_kernel_backend;
	err = tw_kernel_info(wheel, &wheel->info);
	if (!err)
		err = tw_fix_settings(wheel, settings);
	if (err || wheel->info.cell_format != TWHEEL_CELL_FORMAT)
		return err;

	wheel->log = tw_map(wheel, TWHEEL_MAP_LOG, sizeof(*wheel->log), PROT_READ | PROT_WRITE);
	if (wheel->log)
		wheel->cells = tw_map(wheel, TWHEEL_MAP_CELLS, wheel->info.map_size,
				      PROT_READ | PROT_WRITE);
	return 0;
}
