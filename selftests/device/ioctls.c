// SPDX-License-Identifier: GPL-2.0
/* Every ioctl's errors. The fixture holds one timer, which no error may disturb. */

#include "device.h"

#define WITNESS	7

FIXTURE(device) {
	int fd;
};

FIXTURE_SETUP(device)
{
	self->fd = open_device(MANUAL());
	ASSERT_EQ(0, add(self->fd, WITNESS, 10 * MS));
}

FIXTURE_TEARDOWN(device)
{
	struct twheel_event events[2];

	EXPECT_EQ(1, stats_of(self->fd).timers);
	EXPECT_EQ(0, advance(self->fd, 10 * MS - 1));
	EXPECT_EQ(0, take(self->fd, events, 2, 0));
	EXPECT_EQ(0, advance(self->fd, 1));
	EXPECT_EQ(1, take(self->fd, events, 2, 0));
	EXPECT_TRUE(events[0].key == WITNESS && events[0].deadline == 10 * MS);
}

static const struct {
	unsigned int cmd;
	bool reads, writes;
} commands[] = {
	{ TWHEEL_IOC_SETUP, false, true }, { TWHEEL_IOC_INFO, false, false },
	{ TWHEEL_IOC_ADD, false, true }, { TWHEEL_IOC_CANCEL, false, true },
	{ TWHEEL_IOC_BATCH, false, true }, { TWHEEL_IOC_WAIT, true, true },
	{ TWHEEL_IOC_WAKE, false, true }, { TWHEEL_IOC_ADVANCE, false, true },
	{ TWHEEL_IOC_QUERY, true, false }, { TWHEEL_IOC_LIST, true, false },
	{ TWHEEL_IOC_NEXT, true, false }, { TWHEEL_IOC_STATS, true, false },
	{ TWHEEL_IOC_PUBLISH, true, true }, { TWHEEL_IOC_UNPUBLISH, false, false },
	{ TWHEEL_IOC_CLEAR, false, true },
};

static int bad_pointer_error(unsigned int cmd)
{
	return cmd == TWHEEL_IOC_WAKE || cmd == TWHEEL_IOC_CLEAR ? -EINVAL : -EFAULT;
}

TEST_F(device, unknown_commands_and_bad_pointers)
{
	char zeros[1024] = {};

	ASSERT_EQ(-ENOTTY, call(self->fd, _IO(TWHEEL_IOC_TYPE, 0xbf), NULL));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		ASSERT_EQ(-ENOTTY, call(self->fd, commands[i].cmd + (8 << _IOC_SIZESHIFT), zeros));
		ASSERT_EQ(bad_pointer_error(commands[i].cmd),
			  call(self->fd, commands[i].cmd, (void *)8));
	}
	ASSERT_EQ(-EINVAL, sys(write(self->fd, zeros, 32)));
	ASSERT_EQ(-ESPIPE, sys(lseek(self->fd, 0, SEEK_SET)));
}

TEST(each_call_needs_its_access)
{
	for (int mode = O_RDONLY; mode <= O_WRONLY; mode++) {
		int fd = open("/dev/twheel", mode);
		struct twheel_event event;

		for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
			bool refused = mode == O_RDONLY ? commands[i].writes : commands[i].reads;

			ASSERT_EQ(refused ? -EACCES : bad_pointer_error(commands[i].cmd),
				  call(fd, commands[i].cmd, (void *)8));
		}
		ASSERT_EQ(mode == O_RDONLY ? -EACCES : -EBADF,
			  sys(read(fd, &event, sizeof(event))));
		ASSERT_EQ(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0));
		ASSERT_EQ(EACCES, errno);
	}
}

TEST(bad_settings_fix_nothing)
{
	const struct twheel_settings *const bad[] = {
		SETTINGS(.tick_ns = -1),
		SETTINGS(.tick_ns = TWHEEL_TICK_MIN - 1),
		SETTINGS(.tick_ns = TWHEEL_TICK_MAX + 1),
		SETTINGS(.clock = 4),
		SETTINGS(.start_ns = 1),
		MANUAL(.start_ns = -1),
		MANUAL(.start_ns = TWHEEL_TIME_MAX + 1),
		SETTINGS(.direct_keys = TWHEEL_DIRECT_KEYS_MAX + 1),
		SETTINGS(.slots = { 1 }),
		SETTINGS(.slots = { 2, 4097 }),
		SETTINGS(.slots = { 0, 2 }),
		SETTINGS(.slots[7] = 2),
		SETTINGS(.reserved[0] = 1),
		SETTINGS(.reserved[1] = 1),
		SETTINGS(.reserved[2] = 1),
		SETTINGS(.reserved[3] = UINT64_C(1) << 63),
	};
	int fd = open_device(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		REQUIRE_EQ(-EINVAL, call(fd, TWHEEL_IOC_SETUP, bad[i]));
	for (int bit = 1; bit < 32; bit++)
		REQUIRE_EQ(-EINVAL, call(fd, TWHEEL_IOC_SETUP, SETTINGS(.flags = 1u << bit)));
	ASSERT_EQ(0, call(fd, TWHEEL_IOC_SETUP, SETTINGS(.tick_ns = TWHEEL_TICK_MAX)));
	ASSERT_EQ(-EBUSY, call(fd, TWHEEL_IOC_SETUP, SETTINGS()));
}

TEST(the_most_extreme_settings_work)
{
	const struct twheel_settings *const extreme[] = {
		MANUAL(.tick_ns = TWHEEL_TICK_MIN, .slots = { 2, 2, 2, 2, 2, 2, 2, 2 },
		       .direct_keys = 1),
		MANUAL(.tick_ns = TWHEEL_TICK_MIN, .direct_keys = TWHEEL_DIRECT_KEYS_MAX,
		       .slots = { 4096, 4096, 4096, 4096, 4096, 4096, 4096, 4096 }),
		MANUAL(.tick_ns = TWHEEL_TICK_MAX, .slots = { 2 }),
	};

	for (size_t i = 0; i < ARRAY_SIZE(extreme); i++) {
		int fd = open_device(extreme[i]);

		ASSERT_EQ(0, add(fd, TWHEEL_DIRECT_KEYS_MAX - 1, TWHEEL_TIME_MAX - HOUR));
		ASSERT_EQ(0, advance(fd, TWHEEL_TIME_MAX - HOUR - 1));
		ASSERT_EQ(0, drain(fd));
		ASSERT_EQ(0, advance(fd, HOUR + 1));
		ASSERT_EQ(1, drain(fd));
		ASSERT_LE(stats_of(fd).level_count, TWHEEL_LEVELS_MAX);
	}
}

TEST(first_use_fixes_the_defaults)
{
	int fd = open_device(NULL);
	struct twheel_info before, after;

	ASSERT_FALSE(readable(fd));
	ASSERT_EQ(0, call(fd, TWHEEL_IOC_INFO, &before));
	ASSERT_EQ(TWHEEL_INFO_V1_1, before.flags);
	ASSERT_EQ(0, cancel(fd, 1));
	ASSERT_EQ(-EBUSY, call(fd, TWHEEL_IOC_SETUP, MANUAL()));
	ASSERT_EQ(0, call(fd, TWHEEL_IOC_INFO, &after));
	ASSERT_EQ(TWHEEL_INFO_FIXED | TWHEEL_INFO_V1_1, after.flags);
	ASSERT_EQ(0, memcmp(&before.settings, &after.settings, sizeof(after.settings)));
	ASSERT_EQ(0, memcmp(SETTINGS(.tick_ns = MS, .direct_keys = 1 << 22,
				     .slots = { 256, 64, 64, 64, 64 }),
			    &after.settings, sizeof(after.settings)));
	ASSERT_TRUE(before.now <= after.now && after.now <= now_ns());
	ASSERT_EQ(TWHEEL_CELL_FORMAT, after.cell_format);
	ASSERT_EQ(-EOPNOTSUPP, advance(fd, 1));
}

TEST_F(device, malformed_operations)
{
	struct twheel_op *const bad[] = {
		ADD(.period_ns = -1), ADD(.flags = TWHEEL_LEASE), ADD(.if_deadline = 1),
		ADD(.flags = TWHEEL_IF_ABSENT | TWHEEL_IF_PENDING),
		ADD(.flags = TWHEEL_IF_ABSENT | TWHEEL_IF_EARLIER),
		ADD(.flags = TWHEEL_IF_ABSENT | TWHEEL_IF_DEADLINE),
		ADD(.flags = TWHEEL_IF_ABSENT | TWHEEL_IF_NOT_DUE),
		ADD(.flags = TWHEEL_IF_ABSENT | TWHEEL_MOVE),
		ADD(.flags = TWHEEL_IF_TOKEN | TWHEEL_IF_DEADLINE),
		ADD(.flags = TWHEEL_MOVE | TWHEEL_RENEW), ADD(.flags = TWHEEL_MOVE, .period_ns = 1),
		ADD(.flags = TWHEEL_MOVE | TWHEEL_LEASE), ADD(.flags = TWHEEL_RENEW),
		CANCEL(.time_ns = 1), CANCEL(.period_ns = 1), CANCEL(.if_deadline = 1),
		&(struct twheel_op){ .opcode = 0 }, &(struct twheel_op){ .opcode = 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		bad[i]->key = WITNESS;
		ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_ADD, bad[i]));
		ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_CANCEL, bad[i]));
		ASSERT_EQ(1, batch(self->fd, bad[i], 1));
		ASSERT_EQ(-EINVAL, bad[i]->result);
	}
	ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_ADD, CANCEL(.key = WITNESS)));
	ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_CANCEL, ADD(.key = WITNESS)));
}

TEST_F(device, each_unknown_flag_alone)
{
	struct twheel_entry entry = {};
	uintptr_t buffer = (uintptr_t)&entry;

	for (int bit = 0; bit < 32; bit++) {
		uint32_t flag = 1u << bit;

		if (bit < 16 && !(flag & 0x3ff))
			REQUIRE_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_ADD,
						 ADD(.key = WITNESS, .flags = flag)));
		if (bit < 16 && !(flag & (TWHEEL_IF_PENDING | TWHEEL_IF_DEADLINE |
					  TWHEEL_IF_NOT_DUE | TWHEEL_IF_TOKEN)))
			REQUIRE_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_CANCEL,
						 CANCEL(.key = WITNESS, .flags = flag)));
		ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_BATCH,
					&(struct twheel_batch_args){ .flags = flag }));
		ASSERT_EQ(flag == TWHEEL_WAIT_ONLY ? 0 : -EINVAL,
			  call(self->fd, TWHEEL_IOC_WAIT,
			       &(struct twheel_wait_args){ buffer, .count = 1, .flags = flag }));
		ASSERT_EQ(-EINVAL,
			  call(self->fd, TWHEEL_IOC_LIST,
			       &(struct twheel_list_args){ buffer, .count = 1, .flags = flag }));
		ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_QUERY,
					&(struct twheel_entry){ .flags = flag }));
		for (unsigned int cmd = TWHEEL_IOC_PUBLISH; cmd <= TWHEEL_IOC_UNPUBLISH; cmd++)
			REQUIRE_EQ(-EINVAL, call(self->fd, cmd,
						 &(struct twheel_name_args){ "a", .flags = flag }));
	}
}

TEST_F(device, other_bad_arguments)
{
	struct twheel_entry entry = {};

	ASSERT_EQ(-EINVAL, batch(self->fd, NULL, 1u << 31));
	ASSERT_EQ(0, batch(self->fd, NULL, 0));
	ASSERT_EQ(-EINVAL, take(self->fd, &entry, 0, 0));
	ASSERT_EQ(-EINVAL, advance(self->fd, -1));
	ASSERT_EQ(-ERANGE, advance(self->fd, TWHEEL_TIME_MAX + 1));
	ASSERT_EQ(-EINVAL,
		  call(self->fd, TWHEEL_IOC_QUERY, &(struct twheel_entry){ .deadline = 1 }));
	ASSERT_EQ(-EINVAL,
		  call(self->fd, TWHEEL_IOC_QUERY, &(struct twheel_entry){ .period_ns = 1 }));
	ASSERT_EQ(-EINVAL,
		  call(self->fd, TWHEEL_IOC_QUERY, &(struct twheel_entry){ .attempts = 1 }));
	ASSERT_EQ(-EINVAL, call(self->fd, TWHEEL_IOC_LIST, &(struct twheel_list_args){}));
	ASSERT_EQ(-EFAULT,
		  call(self->fd, TWHEEL_IOC_LIST, &(struct twheel_list_args){ 8, .count = 1 }));
	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_LIST,
			  &(struct twheel_list_args){ (uintptr_t)&entry, UINT64_MAX - 1, 1, 0 }));
	ASSERT_EQ(-EFAULT,
		  call(self->fd, TWHEEL_IOC_WAIT,
		       &(struct twheel_wait_args){ (uintptr_t)&entry, .stop = 8, .count = 1 }));
}

TEST_F(device, failed_conditions)
{
	ASSERT_EQ(-EEXIST,
		  call(self->fd, TWHEEL_IOC_ADD, ADD(.key = WITNESS, .flags = TWHEEL_IF_ABSENT)));
	ASSERT_EQ(-EALREADY, call(self->fd, TWHEEL_IOC_ADD,
				  ADD(.key = WITNESS, .time_ns = SEC, .flags = TWHEEL_IF_EARLIER)));
	ASSERT_EQ(-ESTALE, call(self->fd, TWHEEL_IOC_CANCEL,
				CANCEL(.key = WITNESS, .flags = TWHEEL_IF_DEADLINE)));
	ASSERT_EQ(-ENOENT,
		  call(self->fd, TWHEEL_IOC_ADD, ADD(.key = LARGE, .flags = TWHEEL_IF_PENDING)));
	ASSERT_EQ(-ENOENT, call(self->fd, TWHEEL_IOC_CANCEL, CANCEL(.flags = TWHEEL_IF_PENDING)));
}

TEST_F(device, a_batch_stops_where_results_cannot_be_written)
{
	size_t page = getpagesize(), count = 2 * page / sizeof(struct twheel_op);
	struct twheel_op *ops = shared_memory(2 * page);
	int done;

	for (size_t i = 0; i < count; i++)
		ops[i] = *ADD(.key = 100 + i, .time_ns = HOUR, .result = 99);
	mprotect((char *)ops + page, page, PROT_READ);
	ASSERT_EQ(-EFAULT, batch(self->fd, &ops[count - 1], 1));
	done = batch(self->fd, ops, count);
	ASSERT_TRUE(done > 0 && done <= count / 2);
	for (size_t i = 0; i < count; i++) {
		ASSERT_EQ(i < done ? 0 : 99, ops[i].result);
		ASSERT_EQ(i < done, cancel(self->fd, 100 + i));
	}
}

TEST_F(device, looking_consumes_nothing)
{
	struct twheel_entry entry = { .key = 1 };
	char file[32];
	int64_t next;

	ASSERT_EQ(1, call(self->fd, TWHEEL_IOC_NEXT, &next));
	ASSERT_EQ(10 * MS, next);
	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_QUERY, &entry));
	ASSERT_EQ(0, add(self->fd, 1, -5));
	ASSERT_EQ(1, call(self->fd, TWHEEL_IOC_QUERY, &entry));
	ASSERT_TRUE(entry.deadline == -5 && entry.flags == TWHEEL_ENTRY_EXPIRED);

	sprintf(file, "fdinfo/%d", self->fd);
	ASSERT_EQ(2, proc_number(getpid(), file, "twheel-timers:"));
	ASSERT_EQ(1, proc_number(getpid(), file, "twheel-ready:"));
	ASSERT_EQ(MS, proc_number(getpid(), file, "twheel-clock:\tmanual\ntwheel-tick-ns:"));
	ASSERT_EQ(1, drain(self->fd));
}

TEST_HARNESS_MAIN
