// SPDX-License-Identifier: MIT
/* A guided tour of /dev/twheel, which "make demo" runs in a VM. */

#include "example.h"

#define MILLION		1000000
#define BATCH		1000

static struct twheel *wheel;

static double ms_since(int64_t then)
{
	return (double)(twheel_now(wheel) - then) / TWHEEL_MSEC;
}

static void a_few_timers(void)
{
	static const char *const names[] = { "one-shot", "periodic", "cancelled", "moved" };
	enum { ONE_SHOT, PERIODIC, CANCELLED, MOVED };
	int64_t start = twheel_now(wheel);
	struct twheel_event event;

	puts("\n1. Four timers on one descriptor, each named by a key that we choose.\n");
	TRY(twheel_add(wheel, ONE_SHOT, 300 * TWHEEL_MSEC));
	TRY(twheel_add_periodic(wheel, PERIODIC, 200 * TWHEEL_MSEC, 200 * TWHEEL_MSEC));
	TRY(twheel_add(wheel, CANCELLED, 500 * TWHEEL_MSEC));
	TRY(twheel_add(wheel, MOVED, 100 * TWHEEL_MSEC));
	TRY(twheel_cancel(wheel, CANCELLED));
	TRY(twheel_add(wheel, MOVED, 900 * TWHEEL_MSEC));
	puts("   key 0  one-shot   in 300 ms");
	puts("   key 1  periodic   every 200 ms");
	puts("   key 2  cancelled  was in 500 ms, so it must not appear");
	puts("   key 3  moved      from 100 ms to 900 ms\n");

	do {
		double late;

		TRY(twheel_wait(wheel, &event, 1, TWHEEL_FOREVER));
		late = ms_since(event.deadline);
		printf("   %4.0f ms  key %" PRIu64 "  %-9s  %.2f ms late\n", ms_since(start),
		       event.key, names[event.key], late);
	} while (event.key != MOVED);
	TRY(twheel_cancel(wheel, PERIODIC));
	puts("\n   A timer fires on the first 1 ms tick at or after its deadline, never before.");
}

/* Spread over two seconds from @first. */
static int64_t deadline_of(int64_t first, int key)
{
	return first + (int64_t)key * (2 * TWHEEL_SEC / MILLION);
}

static void add_a_million(int64_t first)
{
	static struct twheel_op ops[BATCH];

	for (int key = 0; key < MILLION;) {
		for (int i = 0; i < BATCH; i++, key++)
			ops[i] = (struct twheel_op){
				.opcode = TWHEEL_OP_ADD,
				.flags = TWHEEL_ABSOLUTE,
				.key = key,
				.time_ns = deadline_of(first, key),
			};
		TRY(twheel_submit(wheel, ops, BATCH));
		for (int i = 0; i < BATCH; i++)
			TRY(ops[i].result);
	}
}

static void a_million_timers(void)
{
	int64_t start = twheel_now(wheel), first = start + 2 * TWHEEL_SEC;
	static struct twheel_event events[BATCH];
	struct twheel_stats stats;
	int count, fired = 0;
	double latest = 0;

	puts("\n2. A million timers on the same descriptor.\n");
	add_a_million(first);
	TRY(twheel_get_stats(wheel, &stats));
	printf("   added in batches             %5.0f ms, %" PRIu64 " bytes each\n",
	       ms_since(start), stats.memory / MILLION);

	start = twheel_now(wheel);
	first += TWHEEL_SEC;
	for (int key = 0; key < MILLION; key++)
		TRY(twheel_add_at(wheel, key, deadline_of(first, key)));
	printf("   all pushed back by a second  %5.0f ms, through shared memory\n",
	       ms_since(start));

	for (; fired < MILLION; fired += count) {
		double late;

		count = TRY(twheel_wait(wheel, events, BATCH, TWHEEL_FOREVER));
		late = ms_since(events[0].deadline);
		latest = late > latest ? late : latest;
		for (int i = 0; i < count; i++)
			if (events[i].deadline != deadline_of(first, events[i].key) ||
			    events[i].deadline > twheel_now(wheel))
				errx(1, "key %" PRIu64 " came at the wrong time", events[i].key);
	}
	printf("   %d expired, none early, the latest by %.1f ms\n", fired, latest);
}

int main(void)
{
	setlinebuf(stdout);
	must_open(twheel_open(&wheel, NULL));
	puts("Opened /dev/twheel. In an emulated machine, everything below is many times slower.");
	a_few_timers();
	a_million_timers();
	twheel_close(wheel);
	return 0;
}
