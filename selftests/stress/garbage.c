// SPDX-License-Identifier: GPL-2.0
/*
 * A user sends random ioctls to its own wheel and, from another processor, writes
 * garbage into its cells and its log. The kernel and a neighbour's wheels must stay right.
 */

#include <sys/time.h>

#include "device.h"
#include "model.h"
#include "stress.h"

#define KEYS	512
#define SCRATCH	(1 << 16)

static const unsigned int commands[] = {
	TWHEEL_IOC_SETUP, TWHEEL_IOC_INFO, TWHEEL_IOC_ADD, TWHEEL_IOC_ADD, TWHEEL_IOC_ADD,
	TWHEEL_IOC_CANCEL, TWHEEL_IOC_BATCH, TWHEEL_IOC_WAIT, TWHEEL_IOC_WAKE, TWHEEL_IOC_ADVANCE,
	TWHEEL_IOC_QUERY, TWHEEL_IOC_LIST, TWHEEL_IOC_NEXT, TWHEEL_IOC_STATS, TWHEEL_IOC_PUBLISH,
	TWHEEL_IOC_UNPUBLISH, TWHEEL_IOC_CLEAR,
};

static void scribble_on_cell(struct twheel_cell *cell, struct random *random)
{
	uint64_t garbage = random_magnitude(random, 64);

	__atomic_store_n(&cell->word, garbage % 3 ? garbage : now_ns() * 4 + garbage % MS,
			 __ATOMIC_RELAXED);
	__atomic_store_n(&cell->stamp, random_bits(random), __ATOMIC_RELAXED);
}

/* Anything at all in the header, and in the slots mostly cells that exist. */
static void scribble_on_log(struct twheel_log *log, struct random *random)
{
	uint64_t cell = random_below(random, KEYS) + random_below(random, 2) * TWHEEL_POOL_FIRST;
	uint64_t *word = (uint64_t *)log + random_below(random, sizeof(*log) / sizeof(*word));

	__atomic_store_n(word, random_below(random, 4) ?
			       cell << TWHEEL_LOG_CELL_SHIFT | random_below(random, 4) :
			       random_bits(random), __ATOMIC_RELAXED);
}

static int scribble(int fd, uint32_t seed)
{
	struct twheel_cell *pool = mmap(NULL, 2 * KEYS * sizeof(*pool), PROT_READ | PROT_WRITE,
					MAP_SHARED, fd, TWHEEL_MAP_POOL);
	struct twheel_cell *cells = map_cells(fd, KEYS * sizeof(*cells));
	struct random random = random_seeded(seed);
	struct twheel_log *log = map_log(fd);

	for (;;) {
		scribble_on_cell(&cells[random_below(&random, KEYS)], &random);
		scribble_on_cell(&pool[random_below(&random, 2 * KEYS)], &random);
		scribble_on_log(log, &random);
	}
	return 0;
}

/* Pure noise is refused at once, so most fields are plausible. */
static uint64_t random_field(struct random *random)
{
	int choice = random_below(random, 8);

	if (choice < 4)
		return 0;
	if (choice < 6)
		return random_below(random, KEYS * 2);
	/* Too large, or too small, for an address of ours. */
	return choice == 6 ? random_bits(random) | UINT64_C(1) << 55 : random_magnitude(random, 22);
}

static void random_argument(struct random *random, unsigned int cmd, uint64_t *fields,
			    void *scratch)
{
	struct twheel_op *op = (void *)fields;

	for (int i = 0; i < 10; i++)
		fields[i] = random_field(random);
	if (!random_below(random, 8))
		return;
	if (cmd == TWHEEL_IOC_ADD || cmd == TWHEEL_IOC_CANCEL) {
		op->opcode = cmd == TWHEEL_IOC_ADD ? TWHEEL_OP_ADD : TWHEEL_OP_CANCEL;
		op->key = random_below(random, KEYS * 2);
		op->flags = random_below(random, 2) ? 0 : random_bits(random) & 0x3ff;
	} else if (cmd == TWHEEL_IOC_BATCH || cmd == TWHEEL_IOC_WAIT || cmd == TWHEEL_IOC_LIST) {
		fields[0] = (uintptr_t)scratch + random_below(random, SCRATCH);
	}
}

static int send_noise(int fd, uint32_t seed, long *accepted)
{
	char *scratch = shared_memory(2 * SCRATCH);
	struct random random = random_seeded(seed);
	uint64_t fields[128];

	mprotect(scratch + SCRATCH, SCRATCH, PROT_NONE);
	/* Ends the waits. */
	catch_signal(SIGALRM, 0);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 20000 } }, NULL);
	for (;;) {
		unsigned int cmd = commands[random_below(&random, ARRAY_SIZE(commands))];

		random_argument(&random, cmd, fields, scratch);
		memcpy(scratch + random_below(&random, SCRATCH - 40), fields, 40);
		if (call(fd, cmd, fields) >= 0)
			__atomic_fetch_add(accepted, 1, __ATOMIC_RELAXED);
	}
	return 0;
}

static bool neighbour_keeps_time(int fd)
{
	struct twheel_event event;
	int64_t start = now_ns();

	return !add(fd, 1, 2 * MS) && take(fd, &event, 1, 20 * SEC) == 1 && event.key == 1 &&
	       event.deadline >= start + 2 * MS && event.deadline <= now_ns();
}

TEST(garbage_hurts_only_its_own_wheel)
{
	long *accepted = shared_memory(sizeof(*accepted));
	int neighbour = open_device(NULL);

	for_each_round(seed) {
		int fd = open_device(SETTINGS(.clock = seed % 4, .tick_ns = TWHEEL_TICK_MIN,
					      .slots = { 4, 4 }, .direct_keys = KEYS));
		pid_t scribbler = SPAWN(become(USER) || scribble(fd, seed));
		pid_t sender = SPAWN(become(USER) || send_noise(fd, seed, accepted));
		const char *problem = model_check_library(TWHEEL_BACKEND_KERNEL, seed, 1000);

		ASSERT_EQ(NULL, problem)
			TH_LOG("TWHEEL_SEED=%lld: %s", (long long)seed, problem);
		for (*accepted = 0; __atomic_load_n(accepted, __ATOMIC_RELAXED) < 200;)
			REQUIRE(neighbour_keeps_time(neighbour));
		ASSERT_EQ(128 + SIGKILL, stop_child(scribbler));
		ASSERT_EQ(128 + SIGKILL, stop_child(sender));

		/* Even the victim's books still balance. */
		ASSERT_EQ(0, apply_to_many(fd, ADD(.time_ns = TWHEEL_NEVER), KEYS, 1));
		ASSERT_EQ(0, apply_to_many(fd, CANCEL(.flags = TWHEEL_IF_PENDING), KEYS, 1));
		ASSERT_EQ(0, call(fd, TWHEEL_IOC_CLEAR, NULL));
		ASSERT_EQ(0, stats_of(fd).timers);
		ASSERT_EQ(0, stats_of(fd).ready);
		close(fd);
	}
}

TEST_HARNESS_MAIN
