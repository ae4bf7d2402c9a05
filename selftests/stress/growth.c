// SPDX-License-Identifier: GPL-2.0
/* Processes race to give one wheel its pages, through ioctls and by touching its cells. */

#include "device.h"
#include "stress.h"

#define PROCESSES	3
/* Keys this far apart each need new pages. */
#define STRIDE		256
#define KEYS		1000

static int grow(int fd, const struct twheel_cell *cells, uint64_t first)
{
	for (uint64_t key = first; key < PROCESSES * KEYS; key += PROCESSES) {
		if (key % 4 == 0 && cells[key * STRIDE].word)
			return 1;
		if (add(fd, key * STRIDE, MS) || add(fd, LARGE + key, MS))
			return 2;
	}
	return 0;
}

TEST(no_page_is_lost_or_given_twice)
{
	const size_t size = PROCESSES * KEYS * STRIDE * sizeof(struct twheel_cell);

	for_each_round(round) {
		int fd = open_device(MANUAL());
		struct twheel_cell *cells = map_cells(fd, size);
		pid_t children[PROCESSES];

		for (int i = 0; i < PROCESSES; i++)
			children[i] = SPAWN(grow(fd, cells, i));
		for (int i = 0; i < PROCESSES; i++)
			REQUIRE_EQ(0, reap(children[i]));
		ASSERT_EQ(0, advance(fd, MS));
		ASSERT_EQ(2 * PROCESSES * KEYS, drain(fd));
		munmap(cells, size);
		close(fd);
	}
}

TEST_HARNESS_MAIN
