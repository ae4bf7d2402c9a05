// SPDX-License-Identifier: GPL-2.0
/*
 * Threads in several processes mix every call on one wheel. A ledger shows that each
 * arming ended exactly once, and that none fired early. In the 32-bit build, one of the
 * processes is the 64-bit one.
 */

#include <pthread.h>
#include <stdatomic.h>

#include "stress.h"

#define PROCESSES	2
#define THREADS		2
#define STEPS		4000
#define KEYS		48
#define FIRST_REPEATING	40
/* The low bits of a one-shot deadline number its arming, so an event can be traced to it. */
#define SERIAL_MASK	0xffff

static struct ledger {
	atomic_uint serial;
	atomic_int events;
	atomic_int faults;
	/* Armings begun, less those known to have ended. */
	atomic_int open[KEYS];
	struct {
		alignas(8) _Atomic int64_t deadline;
		atomic_int index;
	} armings[SERIAL_MASK + 1];
} *ledger;

static struct twheel *wheel;

static uint64_t key_of(int index)
{
	return index % 2 ? LARGE + index : (uint64_t)index;
}

static void fault(const char *what, int64_t detail)
{
	if (!ledger->faults++)
		printf("# %s (%lld)\n", what, (long long)detail);
	fflush(stdout);
}

static struct twheel_op random_op(struct random *random)
{
	static const uint16_t conditions[8] = { TWHEEL_IF_PENDING, TWHEEL_IF_ABSENT,
						TWHEEL_IF_EARLIER };
	int index = random_below(random, KEYS);
	struct twheel_op op = { .key = key_of(index), .opcode = TWHEEL_OP_CANCEL };
	unsigned int serial;

	if (!random_below(random, 5))
		return op;
	serial = ledger->serial++;
	op.opcode = TWHEEL_OP_ADD;
	op.flags = TWHEEL_ABSOLUTE | conditions[random_below(random, 8)];
	op.time_ns = ((now_ns() - 100 * US + random_magnitude(random, 25)) & ~SERIAL_MASK) | serial;
	if (index >= FIRST_REPEATING) {
		op.period_ns = 1 + random_below(random, MS);
		op.flags |= index % 4 < 2 ? TWHEEL_LEASE : 0;
	}
	ledger->armings[serial].index = index;
	ledger->armings[serial].deadline = op.time_ns;
	return op;
}

static void record_result(const struct twheel_op *op, int result)
{
	if (result >= 0)
		ledger->open[op->key % LARGE] += (op->opcode == TWHEEL_OP_ADD) - result;
	else if (result != -ENOENT && result != -EEXIST && result != -EALREADY)
		fault("an operation failed", result);
}

static void record_event(const struct twheel_event *event, int64_t now)
{
	int index = event->key % LARGE, serial = event->deadline & SERIAL_MASK;

	ledger->events++;
	if (event->deadline > now)
		fault("an event came early", event->deadline - now);
	if (index >= FIRST_REPEATING) {
		ledger->open[index] -= twheel_acknowledge(wheel, event) == 1;
		return;
	}
	ledger->open[index]--;
	if (ledger->armings[serial].index != index ||
	    atomic_exchange(&ledger->armings[serial].deadline, 0) != event->deadline)
		fault("an event came twice, or was never armed", event->key);
}

static int take_some(int max, int64_t timeout)
{
	struct twheel_event events[8];
	int count = twheel_wait(wheel, events, max, timeout);
	int64_t now = now_ns();

	if (count < 0)
		fault("a wait failed", count);
	for (int i = 0; i < count; i++)
		record_event(&events[i], now);
	return count;
}

static void look_around(void)
{
	struct twheel_entry entries[16];
	struct twheel_stats stats;
	uint64_t cursor = 0;
	int64_t next;

	if (twheel_list(wheel, &cursor, entries, 16) < 0 || twheel_query(wheel, 2, entries) < 0 ||
	    twheel_next_deadline(wheel, &next) < 0 || twheel_get_stats(wheel, &stats) ||
	    stats.timers > KEYS)
		fault("looking failed", 0);
}

static void *mix_calls(void *seed)
{
	struct random random = random_seeded((uintptr_t)seed);
	struct twheel_op ops[3];

	for (int step = 0; step < STEPS && !ledger->faults; step++) {
		int choice = random_below(&random, 100);

		if (choice < 65) {
			ops[0] = random_op(&random);
			record_result(&ops[0], twheel_apply(wheel, &ops[0]));
		} else if (choice < 75) {
			for (int i = 0; i < 3; i++)
				ops[i] = random_op(&random);
			twheel_submit(wheel, ops, 3);
			for (int i = 0; i < 3; i++)
				record_result(&ops[i], ops[i].result);
		} else if (choice < 98) {
			take_some(1 + random_below(&random, 8), choice < 92 ? 0 : 300 * US);
		} else {
			look_around();
		}
	}
	return NULL;
}

static int run_threads(uintptr_t seed)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, mix_calls, (void *)(seed * THREADS + i));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static void map_ledger(int fd)
{
	ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static int run_as_64_bit(int ledger_fd, uintptr_t seed)
{
	char peer[64];

	sprintf(peer, "%d %d %lu", dup(twheel_fd(wheel)), ledger_fd, (unsigned long)seed);
	setenv("TWHEEL_PEER", peer, 1);
	return execl("/kselftest/stress/ledger", "ledger", NULL);
}

static __attribute__((constructor(101))) void serve_as_peer(void)
{
	int wheel_fd, ledger_fd;
	unsigned long seed;

	if (sscanf(getenv("TWHEEL_PEER") ?: "", "%d %d %lu", &wheel_fd, &ledger_fd, &seed) != 3)
		return;
	map_ledger(ledger_fd);
	_exit(twheel_attach(&wheel, wheel_fd) ?: run_threads(seed));
}

/* What is still open must fire, told by poll(), so that a lost wake-up shows. */
static void settle(void)
{
	struct pollfd pollfd = { .fd = twheel_fd(wheel), .events = POLLIN };

	for (int index = FIRST_REPEATING; index < KEYS; index++)
		ledger->open[index] -= twheel_cancel(wheel, key_of(index));
	for (int index = 0; index < KEYS; index++) {
		while (ledger->open[index] > 0 && poll(&pollfd, 1, 10000) == 1)
			take_some(8, 0);
		if (ledger->open[index] || twheel_query(wheel, key_of(index), NULL))
			fault("the books do not balance for a key", index);
	}
}

TEST(every_arming_ends_exactly_once)
{
	int ledger_fd = memfd_create("ledger", 0);

	ASSERT_EQ(0, ftruncate(ledger_fd, sizeof(*ledger)));
	map_ledger(ledger_fd);
	for_each_round(seed) {
		struct twheel_options options = {
			.tick_ns = seed % 3 ? 100 * US : TWHEEL_TICK_MIN,
			.slots = { 2 + seed % 5, 3, 2 },
			.max_timers = seed % 4 ? 0 : KEYS,
		};
		pid_t children[PROCESSES];

		memset(ledger, 0, sizeof(*ledger));
		ASSERT_EQ(0, twheel_open(&wheel, &options));
		for (int i = 0; i < PROCESSES; i++)
			children[i] = SPAWN(i && sizeof(long) == 4 ?
					    run_as_64_bit(ledger_fd, seed * PROCESSES + i) :
					    run_threads(seed * PROCESSES + i));
		for (int i = 0; i < PROCESSES; i++)
			REQUIRE_EQ(0, reap(children[i]));
		settle();
		twheel_close(wheel);
		ASSERT_EQ(0, atomic_load(&ledger->faults))
			TH_LOG("TWHEEL_SEED=%lld", (long long)seed);
		ASSERT_LT(0, atomic_load(&ledger->events));
	}
}

TEST_HARNESS_MAIN
