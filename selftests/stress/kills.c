// SPDX-License-Identifier: GPL-2.0
/* Writers and readers are killed, and the wheel stays whole. */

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
		while (pending--)
			REQUIRE(poll(&pollfd, 1, 10000) == 1 &&
				twheel_wait(wheel, &event, 1, 0) == 1);
		for (int i = 0; i < KEYS; i++)
			REQUIRE(!twheel_cancel(wheel, key_of(i)) &&
				!twheel_query(wheel, key_of(i), NULL));
	}
}

static void kill_after(pid_t child, int steps)
{
	int status;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		if (!steps--) {
			stop_child(child);
			return;
		}
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
	}
}

TEST(a_writer_killed_at_each_instruction)
{
	/* Through the cell to later and to earlier, and by ioctl to before the visit. */
	static const int64_t delays[] = { 30 * MS, 15 * MS, 5 * MS };
	struct twheel *wheel;

	ASSERT_EQ(0, twheel_open(&wheel, &(struct twheel_options){ .clock = TWHEEL_CLOCK_MANUAL }));
	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		bool moved = false;

		/* Stepping never gets through a load-exclusive loop, hence the limit. */
		for (int steps = 0; !moved && steps < 150;
		     steps += env_number("TWHEEL_SLOWDOWN", 1)) {
			int64_t now = twheel_now(wheel);
			struct twheel_entry entry;

			ASSERT_EQ(1, twheel_add(wheel, 1, 10 * MS) + twheel_add(wheel, 1, 20 * MS));
			kill_after(SPAWN(be_traced(); twheel_add_at(wheel, 1, now + delays[i])),
				   steps);
			ASSERT_EQ(1, twheel_query(wheel, 1, &entry));
			moved = entry.deadline != now + 20 * MS;
			ASSERT_EQ(now + (moved ? delays[i] : 20 * MS), entry.deadline);
			ASSERT_FALSE(moved && !steps);
			ASSERT_EQ(0, twheel_advance(wheel, entry.deadline - now - 1) ?:
					     drain(twheel_fd(wheel)));
			ASSERT_EQ(1, twheel_advance(wheel, 1) ?: drain(twheel_fd(wheel)));
		}
#ifdef __x86_64__
		ASSERT_TRUE(moved);
#endif
	}
}

TEST_HARNESS_MAIN
