/* SPDX-License-Identifier: GPL-2.0 */
/* The device without the library. Errors are negative errnos. */
#ifndef TEST_DEVICE_H
#define TEST_DEVICE_H

#include "util.h"

#define EVENT_SIZE	((int)sizeof(struct twheel_event))
#define ADD(...)	(&(struct twheel_op){ .opcode = TWHEEL_OP_ADD, __VA_ARGS__ })
#define CANCEL(...)	(&(struct twheel_op){ .opcode = TWHEEL_OP_CANCEL, __VA_ARGS__ })
#define SETTINGS(...)	(&(struct twheel_settings){ __VA_ARGS__ })
#define MANUAL(...)	SETTINGS(.clock = TWHEEL_CLOCK_MANUAL, __VA_ARGS__)

#define call(fd, cmd, ...)	((int)sys(ioctl(fd, cmd, __VA_ARGS__)))

/* With NULL, the settings are left unfixed. */
static inline int open_device(const struct twheel_settings *settings)
{
	int fd = sys(open("/dev/twheel", O_RDWR));
	int err = fd >= 0 && settings ? call(fd, TWHEEL_IOC_SETUP, settings) : 0;

	if (err)
		close(fd);
	return err ?: fd;
}

static inline int add(int fd, uint64_t key, int64_t delay)
{
	return call(fd, TWHEEL_IOC_ADD, ADD(.key = key, .time_ns = delay));
}

static inline int cancel(int fd, uint64_t key)
{
	return call(fd, TWHEEL_IOC_CANCEL, CANCEL(.key = key));
}

static inline int advance(int fd, int64_t delta)
{
	return call(fd, TWHEEL_IOC_ADVANCE, &delta);
}

static inline int batch(int fd, const void *ops, uint32_t count)
{
	return call(fd, TWHEEL_IOC_BATCH, &(struct twheel_batch_args){ (uintptr_t)ops, count, 0 });
}

static inline int take(int fd, void *events, uint32_t count, int64_t timeout)
{
	struct twheel_wait_args args = {
		.events = (uintptr_t)events,
		.count = count,
		.timeout_ns = timeout,
	};

	return call(fd, TWHEEL_IOC_WAIT, &args);
}

static inline int name_call(int fd, unsigned int cmd, const char *name, uint32_t mode)
{
	struct twheel_name_args args = { .mode = mode };

	memcpy(args.name, name, strnlen(name, sizeof(args.name)));
	return call(fd, cmd, &args);
}

static inline struct twheel_stats stats_of(int fd)
{
	struct twheel_stats stats;

	if (call(fd, TWHEEL_IOC_STATS, &stats))
		abort();
	return stats;
}

static inline struct twheel_cell *map_cells(int fd, size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static inline struct twheel_log *map_log(int fd)
{
	return mmap(NULL, sizeof(struct twheel_log), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    TWHEEL_MAP_LOG);
}

/* Apply @op to @count keys, @stride apart from its own. Returns 0 or the first error. */
static inline int apply_to_many(int fd, const struct twheel_op *op, long count, uint64_t stride)
{
	struct twheel_op ops[500];

	for (long done = 0; done < count; done += ARRAY_SIZE(ops)) {
		int size = count - done < ARRAY_SIZE(ops) ? count - done : ARRAY_SIZE(ops);

		for (int i = 0; i < size; i++) {
			ops[i] = *op;
			ops[i].key += (done + i) * stride;
		}
		if (batch(fd, ops, size) != size)
			return -EIO;
		for (int i = 0; i < size; i++)
			if (ops[i].result < 0)
				return ops[i].result;
	}
	return 0;
}

/* Take events until there are none, and count them. */
static inline long drain(int fd)
{
	struct twheel_event events[500];
	long total = 0;
	int count;

	while ((count = take(fd, events, ARRAY_SIZE(events), 0)) > 0)
		total += count;
	return count ?: total;
}

#endif /* TEST_DEVICE_H */
