// SPDX-License-Identifier: GPL-2.0
/* The mapping, and the kernel's side of the cell protocol. */

#include "device.h"

#define OPEN_AT(deadline) ((deadline) << TWHEEL_CELL_SHIFT | TWHEEL_CELL_OPEN | TWHEEL_CELL_ARMED)

FIXTURE(device) {
	int fd;
	size_t size, page;
	struct twheel_cell *cells;
};

FIXTURE_SETUP(device)
{
	struct twheel_info info;

	self->fd = open_device(MANUAL(.direct_keys = 1000));
	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_INFO, &info));
	self->size = info.map_size;
	self->page = getpagesize();
	self->cells = map_cells(self->fd, self->size);
	ASSERT_NE(MAP_FAILED, self->cells);
}

FIXTURE_TEARDOWN(device)
{
}

static int map_error(int fd, size_t size, int flags, off_t offset)
{
	return mmap(NULL, size, PROT_READ, flags, fd, offset) == MAP_FAILED ? errno : 0;
}

TEST_F(device, bad_mappings_are_refused)
{
	ASSERT_EQ(EINVAL, map_error(self->fd, self->page, MAP_PRIVATE, 0));
	ASSERT_EQ(EINVAL, map_error(self->fd, self->size + 1, MAP_SHARED, 0));
	ASSERT_EQ(EINVAL, map_error(self->fd, self->page, MAP_SHARED, self->size));
	ASSERT_EQ(EINVAL, map_error(self->fd, self->page, MAP_SHARED, INT64_C(1) << 40));
	ASSERT_EQ(0, map_error(self->fd, self->page, MAP_SHARED, self->size - self->page));
	ASSERT_EQ(ENODEV, map_error(open_device(SETTINGS(.flags = TWHEEL_NO_CELLS)), self->page,
				    MAP_SHARED, 0));
}

TEST_F(device, a_mapping_moves_but_does_not_grow)
{
	void *elsewhere = shared_memory(self->size);
	struct twheel_cell *cells;

	ASSERT_EQ(0, add(self->fd, 999, MS));
	ASSERT_EQ(MAP_FAILED, mremap(self->cells, self->size, 2 * self->size, MREMAP_MAYMOVE));
	cells = mremap(self->cells, self->size, self->size, MREMAP_MAYMOVE | MREMAP_FIXED,
		       elsewhere);
	ASSERT_EQ(elsewhere, cells);
	ASSERT_EQ(OPEN_AT(MS), cells[999].word);
	ASSERT_EQ(0, madvise(cells, self->size, MADV_DONTNEED));
	ASSERT_EQ(0, mlock(cells, self->size));
	ASSERT_EQ(OPEN_AT(MS), cells[999].word);
}

TEST_F(device, a_cell_through_its_life)
{
	struct twheel_cell *cell = &self->cells[5];
	struct twheel_event event;

	ASSERT_TRUE(!cell->word && !cell->visit);
	ASSERT_EQ(0, add(self->fd, 5, 10 * MS));
	ASSERT_EQ(OPEN_AT(10 * MS), cell->word);
	ASSERT_GE(10 * MS, cell->visit);

	cell->word = OPEN_AT(30 * MS + 1);
	ASSERT_EQ(0, advance(self->fd, 30 * MS) ?: drain(self->fd));
	ASSERT_EQ(OPEN_AT(30 * MS + 1), cell->word);
	ASSERT_TRUE(cell->visit > 30 * MS - 1 && cell->visit <= 30 * MS + 1);
	ASSERT_EQ(30 * MS, self->cells[self->size / sizeof(*cell) - 1].visit);

	ASSERT_EQ(0, advance(self->fd, MS));
	ASSERT_EQ(TWHEEL_CELL_ARMED, cell->word);
	ASSERT_EQ(1, take(self->fd, &event, 1, 0));
	ASSERT_EQ(30 * MS + 1, event.deadline);
	ASSERT_EQ(0, cell->word);
}

TEST_F(device, only_plain_timers_are_open)
{
	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_ADD, ADD(.key = 1, .time_ns = MS, .period_ns = MS)));
	ASSERT_EQ(0, add(self->fd, 2, TWHEEL_NEVER));
	ASSERT_EQ(0, add(self->fd, 3, 0));
	ASSERT_EQ(0, add(self->fd, 1000, MS));
	for (int key = 1; key <= 3; key++)
		REQUIRE_EQ(TWHEEL_CELL_ARMED, self->cells[key].word);
	ASSERT_EQ(0, self->cells[1000].word);
}

TEST_F(device, a_closed_cell_is_not_believed)
{
	struct twheel_event event;

	ASSERT_EQ(0, add(self->fd, 1, -7));
	memset(self->cells, 0xff, self->size);
	ASSERT_EQ(0, cancel(self->fd, 2));
	ASSERT_EQ(1, take(self->fd, &event, 1, 0));
	ASSERT_TRUE(event.key == 1 && event.deadline == -7);
	ASSERT_EQ(0, advance(self->fd, HOUR) ?: drain(self->fd));
	ASSERT_EQ(0, stats_of(self->fd).timers);
}

TEST(a_mapping_outlives_its_descriptor)
{
	int fd = open_device(NULL);
	struct twheel_cell *cells = map_cells(fd, 1 << 20);

	ASSERT_EQ(0, add(fd, 1, 20 * MS));
	close(fd);
	while (__atomic_load_n(&cells[1].word, __ATOMIC_RELAXED) != TWHEEL_CELL_ARMED)
		sleep_ns(MS);
	ASSERT_EQ(0, cells[60000].word);
	ASSERT_EQ(0, munmap(cells, 1 << 20));
}

TEST(locking_a_mapping_allocates_nothing)
{
	int fd = open_device(NULL);
	struct twheel_cell *cells = map_cells(fd, 4 << 20);
	uint64_t before = stats_of(fd).memory;

	ASSERT_EQ(0, mlock(cells, 4 << 20));
	ASSERT_EQ(before, stats_of(fd).memory);
}

TEST(close_and_munmap_while_the_hrtimer_runs)
{
	struct random random = random_seeded(1);

	for (long round = 0; round < 20 + scaled(200); round++) {
		int fd = open_device(SETTINGS(.tick_ns = TWHEEL_TICK_MIN, .slots = { 2, 2, 2 }));
		struct twheel_cell *cells = map_cells(fd, 4096);

		ASSERT_EQ(0, apply_to_many(fd, ADD(.time_ns = 2 * MS), 600, 1));
		cells[1].word = OPEN_AT(now_ns() + MS);
		sleep_ns(random_below(&random, 3 * MS));
		if (round % 2)
			REQUIRE_EQ(0, close(fd) ?: munmap(cells, 4096));
		else
			REQUIRE_EQ(0, munmap(cells, 4096) ?: close(fd));
	}
}

TEST_HARNESS_MAIN
