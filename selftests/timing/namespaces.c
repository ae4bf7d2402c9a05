// SPDX-License-Identifier: GPL-2.0
/* Time namespaces, ahead of the host and behind it. */

#include <sched.h>

#include "device.h"

FIXTURE(timens) {
	struct twheel *wheel;
};

FIXTURE_VARIANT(timens) {
	int offset_s;
	uint32_t clock;
};

FIXTURE_VARIANT_ADD(timens, monotonic_ahead) { 10, TWHEEL_CLOCK_MONOTONIC };
FIXTURE_VARIANT_ADD(timens, monotonic_behind) { -10, TWHEEL_CLOCK_MONOTONIC };
FIXTURE_VARIANT_ADD(timens, boottime_ahead) { 10, TWHEEL_CLOCK_BOOTTIME };
FIXTURE_VARIANT_ADD(timens, boottime_behind) { -10, TWHEEL_CLOCK_BOOTTIME };

/* The test stays outside; its children are inside. */
FIXTURE_SETUP(timens)
{
	char offset[32];

	/* No clock may be set back before zero. */
	while (now_ns() < 11 * SEC)
		sleep_ns(SEC);
	ASSERT_EQ(0,
		  twheel_open(&self->wheel, &(struct twheel_options){ .clock = variant->clock }));
	ASSERT_EQ(0, unshare(CLONE_NEWTIME));
	sprintf(offset, "%s %d 0", variant->clock ? "boottime" : "monotonic", variant->offset_s);
	ASSERT_EQ(0, write_file("/proc/self/timens_offsets", offset));
}

FIXTURE_TEARDOWN(timens)
{
}

static void check_fires_on_time(struct twheel *wheel, uint64_t key, int64_t due)
{
	struct twheel_entry entry;
	struct twheel_event event;
	int64_t next;

	CHECK_EQ(1, twheel_query(wheel, key, &entry));
	CHECK_EQ(due, entry.deadline);
	CHECK_EQ(1, twheel_next_deadline(wheel, &next));
	CHECK_EQ(true, next >= due && next < due + MS);
	CHECK_EQ(1, twheel_wait(wheel, &event, 1, SEC));
	CHECK_EQ(key, event.key);
	CHECK_EQ(due, event.deadline);
	CHECK_EQ(true, twheel_now(wheel) >= due);
	CHECK_EQ(true, twheel_now(wheel) < due + 10 * MS);
}

static void use_every_way_in(struct twheel *wheel)
{
	int64_t due = twheel_now(wheel) + 50 * MS;
	struct twheel_op op =
		*ADD(.key = LARGE, .flags = TWHEEL_ABSOLUTE, .time_ns = due + 50 * MS);
	struct twheel_event event;
	struct twheel_entry entry;
	struct twheel_stats stats;

	CHECK_EQ(0, twheel_add_at(wheel, 1, due));
	check_fires_on_time(wheel, 1, due);
	CHECK_EQ(1, twheel_submit(wheel, &op, 1));
	check_fires_on_time(wheel, LARGE, op.time_ns);

	due += 150 * MS;
	CHECK_EQ(0, twheel_add_at(wheel, 1, due - 50 * MS));
	CHECK_EQ(1, twheel_add_at(wheel, 1, due));
	check_fires_on_time(wheel, 1, due);
	CHECK_EQ(0, twheel_get_stats(wheel, &stats));
	CHECK_EQ(1, stats.visits);

	event = (struct twheel_event){ .key = 1, .deadline = due + HOUR };
	CHECK_EQ(0, twheel_add_at(wheel, 1, due + HOUR));
	CHECK_EQ(1, twheel_acknowledge(wheel, &event));

	CHECK_EQ(0, twheel_add_at(wheel, 1, TWHEEL_NEVER));
	CHECK_EQ(1, twheel_query(wheel, 1, &entry));
	CHECK_EQ(TWHEEL_NEVER, entry.deadline);
}

static void open_and_use(const struct twheel_options *options)
{
	struct twheel *wheel;

	CHECK_EQ(0, twheel_open(&wheel, options));
	use_every_way_in(wheel);
}

TEST_F(timens, an_inherited_handle)
{
	ASSERT_EQ(0, reap(SPAWN(use_every_way_in(self->wheel); 0)));
}

TEST_F(timens, a_wheel_opened_inside)
{
	struct twheel_options options = { .clock = variant->clock };

	for (; options.backend <= TWHEEL_BACKEND_EMBEDDED; options.backend++)
		REQUIRE_EQ(0, reap(SPAWN(open_and_use(&options); 0)));
}

TEST_F(timens, deadlines_come_back_in_the_readers_time)
{
	int64_t due = twheel_now(self->wheel) + 300 * MS, offset = variant->offset_s * SEC;

	ASSERT_EQ(0, twheel_add_at(self->wheel, 1, due));
	ASSERT_EQ(0, reap(SPAWN(check_fires_on_time(self->wheel, 1, due + offset); 0)));

	due += 600 * MS;
	ASSERT_EQ(0, twheel_add_at(self->wheel, 1, due - 100 * MS));
	ASSERT_EQ(1, reap(SPAWN(twheel_add_at(self->wheel, 1, due + offset))));
	check_fires_on_time(self->wheel, 1, due);
}

/* Every other key, each for its own tick. Returns how many adds went wrong. */
static int start_alternate_keys(struct twheel *wheel, int first, int64_t base)
{
	int wrong = 0;

	for (int key = first; key < 1000; key += 2) {
		wrong += twheel_add_at(wheel, key, base + key * MS) != 0;
		sched_yield();
	}
	return wrong;
}

TEST_F(timens, writers_inside_and_outside_share_the_log)
{
	int64_t base = twheel_now(self->wheel) + SEC;
	struct twheel_event event;
	pid_t inside;

	inside = SPAWN(start_alternate_keys(self->wheel, 1, base + variant->offset_s * SEC));
	ASSERT_EQ(0, start_alternate_keys(self->wheel, 0, base));
	ASSERT_EQ(0, reap(inside));
	for (int key = 0; key < 1000; key++) {
		ASSERT_EQ(1, twheel_wait(self->wheel, &event, 1, 2 * SEC));
		ASSERT_EQ(key, event.key);
		ASSERT_EQ(base + key * MS, event.deadline);
		ASSERT_LE(event.deadline, twheel_now(self->wheel));
		ASSERT_GT(event.deadline + 10 * MS, twheel_now(self->wheel));
	}
}

TEST_HARNESS_MAIN
