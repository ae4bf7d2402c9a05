// SPDX-License-Identifier: GPL-2.0
/* Writers and readers are killed or stopped, and the wheel stays whole. */

#include "device.h"
#include "stress.h"
#include "syscalls.h"

#define KEYS	64

static uint64_t key_of(int index)
{
	return index % 2 ? LARGE + index : (uint64_t)index;
}

static int write_forever(struct twheel *wheel, uint32_t seed)
{
	struct random random = random_seeded(seed);
	struct twheel_op ops[KEYS];

	for (;;) {
		for (int i = 0; i < KEYS; i++) {
			ops[i] = *ADD(.key = key_of(i), .time_ns = random_below(&random, 5 * MS));
			twheel_add(wheel, key_of(random_below(&random, KEYS)), ops[i].time_ns);
			twheel_cancel(wheel, key_of(random_below(&random, KEYS)));
		}
		twheel_submit(wheel, ops, KEYS);
	}
	return 0;
}

static int read_forever(struct twheel *wheel)
{
	struct twheel_event events[5];

	while (twheel_wait(wheel, events, 5, TWHEEL_FOREVER) > 0)
		;
	return 0;
}

TEST(killed_at_random)
{
	struct twheel_options options = { .tick_ns = 100 * US, .slots = { 4, 4 } };
	struct twheel *wheel;

	ASSERT_EQ(0, twheel_open(&wheel, &options));
	for_each_round(seed) {
		struct pollfd pollfd = { .fd = twheel_fd(wheel), .events = POLLIN };
		struct random random = random_seeded(seed);
		struct twheel_event event;
		pid_t children[4];
		int pending = 0;

		for (int i = 0; i < 4; i++)
			children[i] =
				SPAWN(i % 2 ? read_forever(wheel) : write_forever(wheel, seed + i));
		for (int i = 0; i < 4; i++) {
			sleep_ns(random_below(&random, 10 * MS));
			ASSERT_EQ(128 + SIGKILL, stop_child(children[(i + seed) % 4]));
		}

		/* Each key that is pending fires, once. Then every cell says so. */
		for (int i = 0; i < KEYS; i++)
			pending += twheel_query(wheel, key_of(i), NULL);
		while (pending--) {
			ASSERT_EQ(1, poll(&pollfd, 1, 10000));
			ASSERT_EQ(1, twheel_wait(wheel, &event, 1, 0));
		}
		for (int i = 0; i < KEYS; i++) {
			ASSERT_EQ(0, twheel_cancel(wheel, key_of(i)));
			ASSERT_EQ(0, twheel_query(wheel, key_of(i), NULL));
		}
	}
}

/* Let a traced child take @steps instructions. Returns false if it has ended. */
static bool step(pid_t child, int steps)
{
	int status;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		if (!steps--)
			return true;
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
	}
	return false;
}

/* Others go on using the log, for more than a lap of it. */
static bool others_get_through(struct twheel *wheel)
{
	for (int i = 0; i < 300; i++)
		if (twheel_add(wheel, 1000 + i, MS))
			return false;
	return !twheel_advance(wheel, MS) && drain(twheel_fd(wheel)) == 300;
}

FIXTURE(writer) {
	struct twheel *wheel;
};

FIXTURE_VARIANT(writer) {
	uint64_t key;
	/* Zero if the key is not pending. */
	int64_t old_delay;
};

FIXTURE_VARIANT_ADD(writer, first_add) { 1, 0 };
FIXTURE_VARIANT_ADD(writer, later) { 1, 10 * MS };
FIXTURE_VARIANT_ADD(writer, earlier) { 1, 30 * MS };
FIXTURE_VARIANT_ADD(writer, large_earlier) { LARGE, 30 * MS };

FIXTURE_SETUP(writer)
{
	ASSERT_EQ(0, twheel_open(&self->wheel,
				 &(struct twheel_options){ .clock = TWHEEL_CLOCK_MANUAL }));
	ASSERT_EQ(0, twheel_add(self->wheel, 2, TWHEEL_NEVER));
}

FIXTURE_TEARDOWN(writer)
{
	twheel_close(self->wheel);
}

#define FIRES_AT(deadline) do {							\
	ASSERT_EQ(0, twheel_advance(wheel, (deadline) - twheel_now(wheel) - 1));	\
	ASSERT_EQ(0, drain(twheel_fd(wheel)));					\
	ASSERT_EQ(0, twheel_advance(wheel, 1));					\
	ASSERT_EQ(1, drain(twheel_fd(wheel)));					\
} while (0)

/*
 * An emulated processor steps slowly, so only some instructions are tried unless
 * TWHEEL_STRIDE is 1. Stepping never gets through a load-exclusive loop, hence the limit.
 */
#define STRIDE	env_number("TWHEEL_STRIDE", 6 + env_number("TWHEEL_SLOWDOWN", 1))
#define for_each_step(steps, until)					\
	for (int steps = env_number("TWHEEL_SEED", 1) % STRIDE;		\
	     !(until) && steps < 300; steps += STRIDE)

TEST_F(writer, killed_at_any_instruction)
{
	struct twheel *wheel = self->wheel;
	bool moved = false;

	for_each_step(steps, moved) {
		int64_t now = twheel_now(wheel), due = now + 20 * MS;
		struct twheel_entry entry = {};
		pid_t child;

		if (variant->old_delay)
			REQUIRE_EQ(0, twheel_add(wheel, variant->key, variant->old_delay));
		child = SPAWN(be_traced(); twheel_add_at(wheel, variant->key, due));
		if (step(child, steps))
			stop_child(child);
		ASSERT_TRUE(others_get_through(wheel));

		ASSERT_LE(!!variant->old_delay, twheel_query(wheel, variant->key, &entry));
		moved = entry.deadline == due;
		ASSERT_FALSE(moved && steps < 5);
		if (moved || variant->old_delay)
			FIRES_AT(moved ? due : now + variant->old_delay);
	}
#ifdef __x86_64__
	ASSERT_TRUE(moved);
#endif
}

TEST_F(writer, stopped_at_any_instruction)
{
	struct twheel *wheel = self->wheel;
	bool moved = false;

	for_each_step(steps, moved) {
		int64_t due = twheel_now(wheel) + 20 * MS;
		struct twheel_entry entry = {};
		pid_t child;

		if (variant->old_delay)
			REQUIRE_EQ(0, twheel_add(wheel, variant->key, variant->old_delay));
		child = SPAWN(be_traced(); twheel_add_at(wheel, variant->key, due));
		/* The last stride can take it past its exit. */
		if (!step(child, steps)) {
			FIRES_AT(due);
			break;
		}
		ASSERT_TRUE(others_get_through(wheel));
		ASSERT_LE(0, twheel_query(wheel, variant->key, &entry));
		moved = entry.deadline == due;

		ASSERT_EQ(0, ptrace(PTRACE_DETACH, child, NULL, NULL));
		ASSERT_EQ(!!variant->old_delay, reap(child));
		FIRES_AT(due);
	}
}

TEST_HARNESS_MAIN
