// SPDX-License-Identifier: GPL-2.0
/* The mapping, and the kernel's side of the cell protocol. */

#include "device.h"

#define OPEN_AT(deadline) ((deadline) << TWHEEL_CELL_SHIFT | TWHEEL_CELL_OPEN | TWHEEL_CELL_ARMED)

FIXTURE(device) {
	int fd;
	size_t size, page;
	struct twheel_cell *cells;
	struct twheel_log *log;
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
	self->log = map_log(self->fd);
	ASSERT_NE(MAP_FAILED, self->log);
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
	ASSERT_EQ(EINVAL, map_error(self->fd, 2 * self->page, MAP_SHARED, TWHEEL_MAP_LOG));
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
	ASSERT_EQ(0, mlock(cells, self->size));
	ASSERT_EQ(OPEN_AT(MS), cells[999].word);
}

TEST_F(device, the_index_cannot_be_made_writable)
{
	for (off_t area = TWHEEL_MAP_NODES; area <= TWHEEL_MAP_BUCKETS; area += TWHEEL_MAP_POOL) {
		void *page = mmap(NULL, self->page, PROT_READ, MAP_SHARED, self->fd, area);

		ASSERT_NE(MAP_FAILED, page);
		ASSERT_EQ(-EACCES, sys(mprotect(page, self->page, PROT_READ | PROT_WRITE)));
		ASSERT_LE(0, add(self->fd, LARGE, MS));
		ASSERT_EQ(-EIO,
			  sys(pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (uintptr_t)page)));
		page = mmap(NULL, self->page, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, area);
		ASSERT_EQ(MAP_FAILED, page);
		ASSERT_EQ(EACCES, errno);
	}
}

TEST_F(device, a_cell_through_its_life)
{
	struct twheel_cell *cell = &self->cells[5];
	struct twheel_event event;

	ASSERT_EQ(0, cell->word);
	ASSERT_EQ(0, add(self->fd, 5, 10 * MS));
	ASSERT_EQ(OPEN_AT(10 * MS), cell->word);
	ASSERT_EQ(TWHEEL_CELL_VACANT, cell[1].word);

	cell->word = OPEN_AT(30 * MS + 1);
	ASSERT_EQ(0, advance(self->fd, 30 * MS));
	ASSERT_EQ(0, drain(self->fd));
	ASSERT_EQ(OPEN_AT(30 * MS + 1), cell->word);
	ASSERT_EQ(30 * MS, self->log->now);

	ASSERT_EQ(0, advance(self->fd, MS));
	ASSERT_EQ(0, cell->word);
	ASSERT_EQ(1, take(self->fd, &event, 1, 0));
	ASSERT_EQ(30 * MS + 1, event.deadline);
	ASSERT_EQ(TWHEEL_CELL_VACANT, cell->word);
}

/* As the header specifies it, for a writer that is alone. False if the log is full. */
static bool append(struct twheel_log *log, uint32_t cell)
{
	uint64_t *slot = &log->slots[log->tail % TWHEEL_LOG_SLOTS];

	if (*slot != log->tail << TWHEEL_LOG_POSITION_SHIFT)
		return false;
	*slot |= cell << TWHEEL_LOG_CELL_SHIFT | TWHEEL_LOG_IN_ORDER | TWHEEL_LOG_FILLED;
	log->tail++;
	return true;
}

TEST_F(device, a_timer_is_started_through_the_log)
{
	struct twheel_event events[2];
	uint64_t stamp;

	ASSERT_EQ(0, add(self->fd, 1, HOUR));
	ASSERT_EQ(1, self->log->horizon);
	stamp = self->cells[3].stamp;
	for (int key = 3; key >= 2; key--) {
		ASSERT_TRUE(append(self->log, key));
		self->cells[key].word = OPEN_AT(MS);
	}
	ASSERT_EQ(0, advance(self->fd, MS));
	ASSERT_NE(stamp, self->cells[3].stamp);
	ASSERT_EQ(MS + 1, self->log->horizon);
	ASSERT_EQ(2, take(self->fd, events, 2, 0));
	ASSERT_EQ(3, events[0].key);
	ASSERT_EQ(2, events[1].key);
}

TEST_F(device, entries_for_cells_that_are_not_open_are_ignored)
{
	static const uint32_t cells[] = { 1, 1000, 5000, TWHEEL_POOL_FIRST + 1, (1 << 27) - 1 };

	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_ADD,
			  ADD(.key = 1, .time_ns = HOUR, .period_ns = MS)));
	ASSERT_EQ(0, add(self->fd, 999, HOUR));
	ASSERT_EQ(0, add(self->fd, LARGE, HOUR));
	self->cells[1].word = OPEN_AT(MS);
	self->cells[1000].word = OPEN_AT(MS);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		REQUIRE(append(self->log, cells[i]));
	ASSERT_EQ(0, advance(self->fd, SEC));
	ASSERT_EQ(0, drain(self->fd));
	ASSERT_EQ(3, stats_of(self->fd).timers);
}

TEST_F(device, a_spoilt_log_mends_itself)
{
	ASSERT_EQ(0, add(self->fd, 1, HOUR));
	memset(&self->log->tail, 0x5a, sizeof(*self->log) - offsetof(struct twheel_log, tail));
	ASSERT_FALSE(append(self->log, 2));
	ASSERT_EQ(0, add(self->fd, 2, HOUR));
	ASSERT_TRUE(append(self->log, 3));
}

TEST_F(device, a_large_key_is_in_the_index)
{
	const struct twheel_node *nodes =
		mmap(NULL, self->page, PROT_READ, MAP_SHARED, self->fd, TWHEEL_MAP_NODES);
	const uint32_t *buckets =
		mmap(NULL, self->page, PROT_READ, MAP_SHARED, self->fd, TWHEEL_MAP_BUCKETS);
	const struct twheel_cell *pool =
		mmap(NULL, self->page, PROT_READ, MAP_SHARED, self->fd, TWHEEL_MAP_POOL);
	uint64_t secret = self->log->secret;
	uint64_t hash = __builtin_bswap64(__builtin_bswap64(LARGE * secret) * secret);

	ASSERT_EQ(0, buckets[0] | nodes[0].key | pool[0].word);
	ASSERT_EQ(0, add(self->fd, LARGE, MS));
	ASSERT_EQ(self->page / sizeof(*buckets), self->log->buckets);
	ASSERT_EQ(TWHEEL_POOL_FIRST, buckets[hash % self->log->buckets]);
	ASSERT_EQ(LARGE, nodes[0].key);
	ASSERT_EQ(OPEN_AT(MS), pool[0].word);
	ASSERT_EQ(1, cancel(self->fd, LARGE));
	ASSERT_EQ(0, pool[0].word);
}

TEST_F(device, only_plain_timers_are_open)
{
	ASSERT_EQ(0, call(self->fd, TWHEEL_IOC_ADD, ADD(.key = 1, .time_ns = MS, .period_ns = MS)));
	ASSERT_EQ(0, add(self->fd, 2, TWHEEL_NEVER));
	ASSERT_EQ(0, add(self->fd, 3, 0));
	ASSERT_EQ(0, add(self->fd, 4, TWHEEL_TIME_MAX - 1));
	for (int key = 1; key <= 4; key++)
		REQUIRE_EQ(0, self->cells[key].word);
	ASSERT_EQ(0, add(self->fd, 999, MS));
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
	ASSERT_EQ(0, advance(self->fd, HOUR));
	ASSERT_EQ(0, drain(self->fd));
	ASSERT_EQ(0, stats_of(self->fd).timers);
}

TEST(a_mapping_outlives_its_descriptor)
{
	int fd = open_device(NULL);
	struct twheel_cell *cells = map_cells(fd, 1 << 20);

	ASSERT_EQ(0, add(fd, 1, 20 * MS));
	close(fd);
	while (__atomic_load_n(&cells[1].word, __ATOMIC_RELAXED) != 0)
		sleep_ns(MS);
	ASSERT_EQ(0, cells[60000].word);
	ASSERT_EQ(0, munmap(cells, 1 << 20));
}

TEST(touching_or_locking_a_mapping_allocates_nothing)
{
	int fd = open_device(NULL);
	struct twheel_cell *cells = map_cells(fd, 4 << 20);
	uint64_t before = stats_of(fd).memory;

	ASSERT_EQ(0, mlock(cells, 4 << 20));
	memset(cells, 0, 4 << 20);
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
			REQUIRE_EQ(0, close(fd));
		ASSERT_EQ(0, munmap(cells, 4096));
		if (round % 2 == 0)
			REQUIRE_EQ(0, close(fd));
	}
}

TEST_HARNESS_MAIN
