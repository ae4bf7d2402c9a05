// SPDX-License-Identifier: GPL-2.0
/* This library on the module of release 1.0.0: what works, and the error for what does not. */

#include "util.h"

FIXTURE(old) {
	struct twheel *wheel;
	struct twheel_event event;
};

#define W	(self->wheel)

/* Each test starts with the event of a lease timer, whose key is 1. */
FIXTURE_SETUP(old)
{
	struct twheel_options options = { .clock = TWHEEL_CLOCK_MANUAL };

	ASSERT_STREQ("1.0.0\n", read_file("/sys/module/twheel/version"));
	ASSERT_EQ(0, twheel_open(&W, &options));
	ASSERT_EQ(0, twheel_add_lease(W, 1, 0, SEC));
	ASSERT_EQ(1, twheel_wait(W, &self->event, 1, TWHEEL_FOREVER));
}

FIXTURE_TEARDOWN(old)
{
	twheel_close(W);
}

TEST_F(old, an_event_can_be_acknowledged)
{
	ASSERT_EQ(1, twheel_acknowledge(W, &self->event));
	ASSERT_EQ(-ENOENT, twheel_acknowledge(W, &self->event));
}

TEST_F(old, the_new_calls_are_not_supported)
{
	struct twheel_entry entry;

	ASSERT_EQ(-EOPNOTSUPP, twheel_renew(W, &self->event, HOUR));
	ASSERT_EQ(-EOPNOTSUPP, twheel_move(W, 1, HOUR));
	ASSERT_EQ(-EOPNOTSUPP, twheel_clear(W));
	ASSERT_EQ(1, twheel_query(W, 1, &entry));
	ASSERT_EQ(SEC, entry.deadline);
}

TEST_F(old, the_new_flags_are_not_supported)
{
	static const uint16_t flags[] = {
		TWHEEL_MOVE, TWHEEL_RENEW, TWHEEL_IF_NOT_DUE, TWHEEL_IF_TOKEN,
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct twheel_op ops[] = {
			{ .opcode = TWHEEL_OP_ADD, .key = 1, .time_ns = HOUR, .flags = flags[i] },
			{ .opcode = TWHEEL_OP_ADD, .key = 2 + i, .time_ns = HOUR },
		};

		ASSERT_EQ(-EOPNOTSUPP, twheel_apply(W, &ops[0]));
		ASSERT_EQ(2, twheel_submit(W, ops, 2));
		ASSERT_EQ(-EOPNOTSUPP, ops[0].result);
		ASSERT_EQ(0, ops[1].result);
	}
}

TEST(the_wall_clock_is_refused_with_advice)
{
	struct twheel_options options = { .clock = TWHEEL_CLOCK_REALTIME };
	struct twheel_dispatcher *dispatcher;
	struct twheel *wheel;

	ASSERT_EQ(-EOPNOTSUPP, twheel_open(&wheel, &options));
	ASSERT_EQ(-EOPNOTSUPP, twheel_dispatcher_open(&dispatcher, &options));
	ASSERT_NE(NULL, strstr(twheel_open_error(-EOPNOTSUPP), "module is too old"));
}

TEST_HARNESS_MAIN
