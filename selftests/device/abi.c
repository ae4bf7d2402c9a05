// SPDX-License-Identifier: GPL-2.0
/*
 * The released ABI, in numbers. It is built for 32 and 64 bits; no number may
 * change, except that the cells' go with their format.
 */

#include "util.h"

#define SIZE(type, size)		EXPECT_EQ(size, sizeof(struct twheel_##type))
#define AT(type, member, offset)	EXPECT_EQ(offset, offsetof(struct twheel_##type, member))

TEST(layouts)
{
	SIZE(settings, 80);
	AT(settings, tick_ns, 0);
	AT(settings, start_ns, 8);
	AT(settings, clock, 16);
	AT(settings, flags, 20);
	AT(settings, direct_keys, 24);
	AT(settings, max_timers, 28);
	AT(settings, slots, 32);
	AT(settings, reserved, 48);

	SIZE(info, 160);
	AT(info, settings, 0);
	AT(info, now, 80);
	AT(info, time_offset, 88);
	AT(info, map_size, 96);
	AT(info, id, 104);
	AT(info, cell_format, 112);
	AT(info, flags, 116);
	AT(info, reserved, 120);

	SIZE(op, 40);
	AT(op, key, 0);
	AT(op, time_ns, 8);
	AT(op, period_ns, 16);
	AT(op, if_deadline, 24);
	AT(op, opcode, 32);
	AT(op, flags, 34);
	AT(op, result, 36);

	SIZE(batch_args, 16);
	AT(batch_args, ops, 0);
	AT(batch_args, count, 8);
	AT(batch_args, flags, 12);

	SIZE(event, 32);
	AT(event, key, 0);
	AT(event, deadline, 8);
	AT(event, count, 16);
	AT(event, token, 24);
	AT(event, attempt, 28);
	AT(event, flags, 30);

	SIZE(wait_args, 32);
	AT(wait_args, events, 0);
	AT(wait_args, timeout_ns, 8);
	AT(wait_args, stop, 16);
	AT(wait_args, count, 24);
	AT(wait_args, flags, 28);

	SIZE(entry, 32);
	AT(entry, key, 0);
	AT(entry, deadline, 8);
	AT(entry, period_ns, 16);
	AT(entry, flags, 24);
	AT(entry, attempts, 28);

	SIZE(list_args, 24);
	AT(list_args, entries, 0);
	AT(list_args, cursor, 8);
	AT(list_args, count, 16);
	AT(list_args, flags, 20);

	SIZE(level_stats, 24);
	AT(level_stats, slot_ns, 0);
	AT(level_stats, timers, 8);
	AT(level_stats, slots, 16);
	AT(level_stats, occupied, 20);

	SIZE(stats, 512);
	AT(stats, timers, 0);
	AT(stats, ready, 8);
	AT(stats, memory, 16);
	AT(stats, expiries, 24);
	AT(stats, moves, 32);
	AT(stats, visits, 40);
	AT(stats, timer_runs, 48);
	AT(stats, worker_runs, 56);
	AT(stats, oldest_event_ns, 64);
	AT(stats, files, 72);
	AT(stats, reserved, 80);
	AT(stats, level_count, 120);
	AT(stats, levels, 128);

	SIZE(name_args, 72);
	AT(name_args, name, 0);
	AT(name_args, mode, 64);
	AT(name_args, flags, 68);

	SIZE(cell, 16);
	AT(cell, word, 0);
	AT(cell, stamp, 8);

	SIZE(log, 2176);
	AT(log, horizon, 0);
	AT(log, now, 8);
	AT(log, secret, 16);
	AT(log, buckets, 24);
	AT(log, flags, 28);
	AT(log, tail, 64);
	AT(log, slots, 128);

	SIZE(node, 16);
	AT(node, key, 0);
	AT(node, child, 8);
}

/* The library's own. It has a pointer, so it differs between 32 and 64 bits. */
TEST(options_layout)
{
	size_t pointer = sizeof(void *), times = pointer == 8 ? 32 : 24;

	SIZE(options, times + 96);
	AT(options, name, 0);
	AT(options, backend, pointer);
	AT(options, clock, pointer + 4);
	AT(options, flags, pointer + 8);
	AT(options, direct_keys, pointer + 12);
	AT(options, max_timers, pointer + 16);
	AT(options, tick_ns, times);
	AT(options, start_ns, times + 8);
	AT(options, slots, times + 16);
	AT(options, reserved, times + 32);
}

TEST(numbers)
{
	EXPECT_EQ(0x4000000000000000, TWHEEL_TIME_MAX);
	EXPECT_EQ(0x7fffffffffffffff, TWHEEL_NEVER);
	EXPECT_EQ(0x7fffffffffffffff, TWHEEL_FOREVER);
	EXPECT_EQ(0xd5, TWHEEL_IOC_TYPE);
	EXPECT_EQ(0, TWHEEL_CLOCK_MONOTONIC);
	EXPECT_EQ(0x1, TWHEEL_CLOCK_BOOTTIME);
	EXPECT_EQ(0x2, TWHEEL_CLOCK_MANUAL);
	EXPECT_EQ(0x1, TWHEEL_NO_CELLS);
	EXPECT_EQ(0x4050d580, TWHEEL_IOC_SETUP);
	EXPECT_EQ(0x1, TWHEEL_INFO_FIXED);
	EXPECT_EQ(0x80a0d581, TWHEEL_IOC_INFO);
	EXPECT_EQ(0x1, TWHEEL_OP_ADD);
	EXPECT_EQ(0x2, TWHEEL_OP_CANCEL);
	EXPECT_EQ(0x1, TWHEEL_ABSOLUTE);
	EXPECT_EQ(0x2, TWHEEL_LEASE);
	EXPECT_EQ(0x10, TWHEEL_IF_PENDING);
	EXPECT_EQ(0x20, TWHEEL_IF_ABSENT);
	EXPECT_EQ(0x40, TWHEEL_IF_EARLIER);
	EXPECT_EQ(0x80, TWHEEL_IF_DEADLINE);
	EXPECT_EQ(0x4028d582, TWHEEL_IOC_ADD);
	EXPECT_EQ(0x4028d583, TWHEEL_IOC_CANCEL);
	EXPECT_EQ(0x4010d584, TWHEEL_IOC_BATCH);
	EXPECT_EQ(0xc020d585, TWHEEL_IOC_WAIT);
	EXPECT_EQ(0xd586, TWHEEL_IOC_WAKE);
	EXPECT_EQ(0x4008d587, TWHEEL_IOC_ADVANCE);
	EXPECT_EQ(0x1, TWHEEL_ENTRY_LEASE);
	EXPECT_EQ(0x2, TWHEEL_ENTRY_EXPIRED);
	EXPECT_EQ(0xc020d588, TWHEEL_IOC_QUERY);
	EXPECT_EQ(0xffffffffffffffff, TWHEEL_LIST_END);
	EXPECT_EQ(0xc018d589, TWHEEL_IOC_LIST);
	EXPECT_EQ(0x8008d58a, TWHEEL_IOC_NEXT);
	EXPECT_EQ(0x10, TWHEEL_LEVELS_MAX);
	EXPECT_EQ(0x8200d58b, TWHEEL_IOC_STATS);
	EXPECT_EQ(0x3f, TWHEEL_NAME_MAX);
	EXPECT_EQ(0x4048d58c, TWHEEL_IOC_PUBLISH);
	EXPECT_EQ(0x4048d58d, TWHEEL_IOC_UNPUBLISH);
	EXPECT_EQ(0x2, TWHEEL_CELL_FORMAT);
	EXPECT_EQ(0x1, TWHEEL_CELL_ARMED);
	EXPECT_EQ(0x2, TWHEEL_CELL_OPEN);
	EXPECT_EQ(0x2, TWHEEL_CELL_SHIFT);
	EXPECT_EQ(0, TWHEEL_BACKEND_KERNEL);
	EXPECT_EQ(0x1, TWHEEL_BACKEND_EMBEDDED);
	EXPECT_EQ(0x2, TWHEEL_BACKEND_AUTO);
	EXPECT_EQ(0x10000, TWHEEL_READ_ONLY);
	EXPECT_EQ(0x3, TWHEEL_CLOCK_REALTIME);
	EXPECT_EQ(0x2, TWHEEL_INFO_V1_1);
	EXPECT_EQ(0x4, TWHEEL_MOVE);
	EXPECT_EQ(0x8, TWHEEL_RENEW);
	EXPECT_EQ(0x100, TWHEEL_IF_NOT_DUE);
	EXPECT_EQ(0x200, TWHEEL_IF_TOKEN);
	EXPECT_EQ(0xd58e, TWHEEL_IOC_CLEAR);
	EXPECT_EQ(0x1, TWHEEL_EVENT_LEASE);
	EXPECT_EQ(0x2, TWHEEL_EVENT_PERIODIC);
	EXPECT_EQ(0x1, TWHEEL_WAIT_ONLY);
	EXPECT_EQ(0, TWHEEL_MAP_CELLS);
	EXPECT_EQ(0x40000000, TWHEEL_MAP_POOL);
	EXPECT_EQ(0x80000000LL, TWHEEL_MAP_LOG);
	EXPECT_EQ(0xc0000000LL, TWHEEL_MAP_NODES);
	EXPECT_EQ(0x100000000, TWHEEL_MAP_BUCKETS);
	EXPECT_EQ(0x4000000, TWHEEL_POOL_FIRST);
	EXPECT_EQ(0x3000000, TWHEEL_POOL_SIZE);
	EXPECT_EQ(0xfffffffffffffffe, TWHEEL_CELL_VACANT);
	EXPECT_EQ(0x1, TWHEEL_LOG_NO_CANCEL);
	EXPECT_EQ(0x1, TWHEEL_LOG_FILLED);
	EXPECT_EQ(0x2, TWHEEL_LOG_IN_ORDER);
	EXPECT_EQ(2, TWHEEL_LOG_CELL_SHIFT);
	EXPECT_EQ(29, TWHEEL_LOG_POSITION_SHIFT);
}

TEST_HARNESS_MAIN
