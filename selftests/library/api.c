// SPDX-License-Identifier: GPL-2.0
/* The library's calls, their errors, and handles in threads and children. */

#include <pthread.h>
#include <sys/epoll.h>

#include "backends.h"

#define ADD_IF(condition, ...) \
	twheel_apply(W, &(struct twheel_op){ .key = KEY(1), .opcode = TWHEEL_OP_ADD, \
					     .flags = condition, __VA_ARGS__ })

TEST_F(wheel, bad_options_are_refused)
{
	const struct twheel_options *const bad[] = {
		OPTIONS(.clock = 4), OPTIONS(.flags = 2), OPTIONS(.flags = TWHEEL_READ_ONLY),
		OPTIONS(.tick_ns = TWHEEL_TICK_MIN - 1), OPTIONS(.start_ns = 1),
		OPTIONS(.slots = { 1 }), OPTIONS(.slots = { 8, 0, 8 }), OPTIONS(.reserved[7] = 1),
		OPTIONS(.direct_keys = TWHEEL_DIRECT_KEYS_MAX + 1), OPTIONS(.name = ""),
		OPTIONS(.name = "../null"), &(struct twheel_options){ .backend = 3 },
		&(struct twheel_options){ .backend = TWHEEL_BACKEND_EMBEDDED, .name = "a" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		W = (void *)bad;
		ASSERT_EQ(-EINVAL, twheel_open(&W, bad[i]))
			TH_LOG("case %zu", i);
		ASSERT_EQ(NULL, W);
	}
	ASSERT_EQ(-EBADF, twheel_attach(&W, -1));
	ASSERT_EQ(-ENOTTY, twheel_attach(&W, open("/dev/null", O_RDWR)));
}

TEST_F(wheel, bad_calls_are_refused)
{
	struct twheel_event event;
	uint64_t cursor = 0;

	OPEN_REAL();
	ASSERT_EQ(-EOPNOTSUPP, twheel_advance(W, 1));
	OPEN();
	ASSERT_EQ(-EINVAL, twheel_advance(W, -1));
	ASSERT_EQ(-EINVAL, twheel_wait(W, &event, 0, 0));
	ASSERT_EQ(-EINVAL, twheel_list(W, &cursor, NULL, 0));
	ASSERT_EQ(-EINVAL, twheel_apply(W, &(struct twheel_op){ .key = KEY(1) }));
	ASSERT_EQ(-EINVAL, twheel_publish(W, "a b", 0));
	ASSERT_EQ(0, twheel_submit(W, NULL, 0));
	ASSERT_STREQ(TWHEEL_VERSION, twheel_version());
}

TEST(auto_is_embedded_only_without_the_device)
{
	struct twheel_options options = { .backend = TWHEEL_BACKEND_AUTO };
	bool loaded = !access("/dev/twheel", F_OK);
	struct twheel *wheel;

	ASSERT_EQ(0, twheel_open(&wheel, &options));
	ASSERT_EQ(loaded ? TWHEEL_BACKEND_KERNEL : TWHEEL_BACKEND_EMBEDDED, twheel_backend(wheel));
	twheel_close(wheel);
	ASSERT_EQ(loaded ? 0 : -ENOENT, twheel_open(&wheel, NULL));
	twheel_close(wheel);
	options.name = "absent";
	ASSERT_EQ(-ENOENT, twheel_open(&wheel, &options));
	ASSERT_NE(NULL, strstr(twheel_open_error(-ENOENT), "modprobe"));
}

TEST_F(wheel, settings_and_statistics)
{
	struct twheel_stats stats;
	struct twheel_info info;

	OPEN(.tick_ns = SEC, .slots = { 60, 60, 24 }, .start_ns = 7);
	ASSERT_EQ(0, twheel_get_info(W, &info));
	ASSERT_TRUE(info.now == 7 && info.settings.tick_ns == SEC && info.settings.slots[2] == 24);
	ASSERT_EQ(1 << 22, info.settings.direct_keys);

	twheel_add(W, KEY(1), 0);
	twheel_add(W, KEY(2), 600 * SEC);
	twheel_add(W, KEY(3), 601 * SEC);
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_TRUE(stats.timers == 3 && stats.ready == 1 && stats.expiries == 1);
	ASSERT_TRUE(stats.levels[1].slot_ns == 60 * SEC && stats.levels[1].slots == 60);
	ASSERT_TRUE(stats.levels[1].timers == 2 && stats.levels[1].occupied == 1);
}

TEST_F(wheel, max_timers_is_exact)
{
	OPEN(.max_timers = 2);
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(0, twheel_add(W, KEY(i), HOUR));
		ASSERT_EQ(0, twheel_add(W, KEY(i + 1), TWHEEL_NEVER));
		ASSERT_EQ(-ENOSPC, twheel_add(W, KEY(i + 2), HOUR));
		ASSERT_EQ(1, twheel_add(W, KEY(i), 2 * HOUR));
		ASSERT_EQ(1, twheel_cancel(W, KEY(i)));
		ASSERT_EQ(1, twheel_cancel(W, KEY(i + 1)));
	}
}

TEST_F(wheel, conditions)
{
	OPEN();
	ASSERT_EQ(-ENOENT, ADD_IF(TWHEEL_IF_PENDING, .time_ns = MS));
	ASSERT_EQ(-ENOENT, ADD_IF(TWHEEL_IF_DEADLINE, .time_ns = MS));
	ASSERT_EQ(0, ADD_IF(TWHEEL_IF_ABSENT, .time_ns = 50 * MS));
	ASSERT_EQ(0, twheel_add(W, KEY(2), 30 * MS));
	ASSERT_EQ(-EEXIST, ADD_IF(TWHEEL_IF_ABSENT, .time_ns = MS));
	ASSERT_EQ(1, ADD_IF(TWHEEL_IF_PENDING, .time_ns = 60 * MS));
	ASSERT_EQ(-EALREADY, ADD_IF(TWHEEL_IF_EARLIER, .time_ns = 60 * MS));
	ASSERT_EQ(1, ADD_IF(TWHEEL_IF_EARLIER, .time_ns = 55 * MS));
	ASSERT_EQ(-ESTALE, ADD_IF(TWHEEL_IF_DEADLINE, .time_ns = MS, .if_deadline = 60 * MS));
	ASSERT_EQ(1, ADD_IF(TWHEEL_IF_DEADLINE, .time_ns = 40 * MS, .if_deadline = 55 * MS));
	FIRES_AT(30 * MS, 2, 30 * MS);
	FIRES_AT(40 * MS, 1, 40 * MS);

	ASSERT_EQ(0, ADD_IF(TWHEEL_IF_EARLIER, .time_ns = MS));
	ASSERT_EQ(1, twheel_cancel(W, KEY(1)));
	ASSERT_EQ(-ENOENT, ADD_IF(TWHEEL_IF_PENDING, .time_ns = HOUR));
	ADVANCE_TO(2 * HOUR);
	NO_EVENT();
}

TEST_F(wheel, a_lease_runs_from_the_read)
{
	struct twheel_event first = { .key = KEY(1), .deadline = 10 * MS };
	struct twheel_event second = { .key = KEY(1), .deadline = 600 * MS };

	OPEN();
	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 10 * MS, 100 * MS));
	ADVANCE_TO(500 * MS);
	EVENT(1, 10 * MS, 1);
	FIRES_AT(600 * MS, 1, 600 * MS);
	ASSERT_EQ(1, twheel_acknowledge(W, &first));
	ASSERT_EQ(-ENOENT, twheel_acknowledge(W, &second));

	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, 100 * MS));
	EVENT(1, 600 * MS, 1);
	ASSERT_EQ(1, twheel_add_lease(W, KEY(1), 5 * MS, 100 * MS));
	ASSERT_EQ(-ESTALE, twheel_acknowledge(W, &second));
	FIRES_AT(605 * MS, 1, 605 * MS);
}

TEST_F(wheel, a_batch_keeps_its_order_and_goes_on_after_errors)
{
	struct twheel_op ops[1000];

	OPEN();
	ASSERT_EQ(0, twheel_add(W, KEY(0), 5 * MS));
	for (int i = 0; i < 1000; i++)
		ops[i] = (struct twheel_op){
			.key = KEY(i / 5),
			.opcode = ((int[]){ 1, 2, 2, 9, 1 })[i % 5],
			.time_ns = i % 5 == 0 || i % 5 == 4 ? 5 * MS : 0,
		};
	ASSERT_EQ(1000, twheel_submit(W, ops, 1000));
	for (int i = 0; i < 1000; i++)
		REQUIRE_EQ(((int[]){ !i, 1, 0, -EINVAL, 0 })[i % 5], ops[i].result);
	ADVANCE_TO(5 * MS);
	for (int i = 0; i < 200; i++)
		EVENT(i, 5 * MS, 1);
}

TEST_F(wheel, first_adds_keep_their_order_by_any_way_in)
{
	OPEN();
	for (int i = 0; i < 2000; i++) {
		uint64_t key = KEY(i * 7919 % 2000);

		if (i % 100 == 99)
			REQUIRE_EQ(0, twheel_add_lease(W, key, HOUR, HOUR));
		else if (i % 2)
			REQUIRE_EQ(0, twheel_add(W, key, HOUR));
		else
			REQUIRE_EQ(0, twheel_add_at(W, key, HOUR));
	}
	ADVANCE_TO(HOUR);
	for (int i = 0; i < 2000; i++)
		EVENT(i * 7919 % 2000, HOUR, 1);
}

TEST_F(wheel, a_listing_survives_changes)
{
	struct twheel_entry entries[10];
	uint64_t cursor = 0, fresh = 1000000;
	char seen[2000] = {};
	int count;

	OPEN();
	for (int i = 0; i < 2000; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(i * 37), HOUR));
	while ((count = twheel_list(W, &cursor, entries, 10)) > 0) {
		while (count--) {
			uint64_t number = entries[count].key - KEY(0);

			if (number >= 1000000)
				continue;
			seen[number / 37]++;
			ASSERT_EQ(1, twheel_add(W, entries[count].key, MS));
			ASSERT_EQ(0, twheel_add(W, KEY(fresh++), HOUR));
		}
	}
	ASSERT_EQ(0, count);
	for (int i = 0; i < 2000; i++)
		REQUIRE_EQ(1, seen[i]);
}

TEST_F(wheel, the_next_deadline_is_exact_in_a_crowd)
{
	int64_t next;

	OPEN();
	ASSERT_EQ(0, twheel_next_deadline(W, &next));
	ASSERT_EQ(TWHEEL_NEVER, next);
	for (int i = 0; i < 1000; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(i), HOUR - i * MS - 1));
	ASSERT_EQ(1, twheel_next_deadline(W, &next));
	ASSERT_EQ(HOUR - 999 * MS, next);
	for (int i = 0; i < 1000; i++)
		REQUIRE_EQ(1, twheel_cancel(W, KEY(i)));
	ASSERT_EQ(0, twheel_next_deadline(W, &next));
}

static void use_inherited(struct twheel *wheel, uint64_t key, bool embedded)
{
	struct twheel_event event;

	if (embedded) {
		CHECK_EQ(-ECHILD, twheel_add(wheel, key, HOUR));
		CHECK_EQ(-ECHILD, twheel_add_at(wheel, key, HOUR));
		CHECK_EQ(-ECHILD, twheel_cancel(wheel, key));
		CHECK_EQ(-ECHILD, twheel_fd(wheel));
		CHECK_EQ(-ECHILD, twheel_wait(wheel, &event, 1, 0));
		CHECK_EQ(0, twheel_now(wheel));
	} else {
		CHECK_EQ(1, twheel_query(wheel, key, NULL));
	}
	twheel_shutdown(wheel);
	twheel_close(wheel);
}

TEST_F(wheel, a_child_closing_its_handle_leaves_the_timers)
{
	OPEN();
	ASSERT_EQ(FD_CLOEXEC, fcntl(twheel_fd(W), F_GETFD));
	ASSERT_EQ(0, twheel_add(W, KEY(1), MS));
	ASSERT_EQ(0, reap(SPAWN(use_inherited(W, KEY(1), variant->backend); 0)));
	ASSERT_FALSE(readable(twheel_fd(W)));
	FIRES_AT(MS, 1, MS);
}

static void *wait_forever(void *wheel)
{
	struct twheel_event event;

	return (void *)(intptr_t)twheel_wait(wheel, &event, 1, TWHEEL_FOREVER);
}

static int join(pthread_t thread)
{
	void *result;

	pthread_join(thread, &result);
	return (intptr_t)result;
}

static struct twheel *signalled_wheel;

static void shut_down(int signal)
{
	twheel_shutdown(signalled_wheel);
}

TEST_F(wheel, shutdown_from_a_signal_handler_ends_every_wait)
{
	pthread_t threads[3];

	OPEN_REAL();
	signalled_wheel = W;
	signal(SIGUSR1, shut_down);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, wait_forever, W);
	sleep_ns(50 * MS);
	raise(SIGUSR1);
	for (int i = 0; i < 3; i++)
		REQUIRE_EQ(-ESHUTDOWN, join(threads[i]));
	ASSERT_EQ(0, twheel_add(W, KEY(1), 0));
	ASSERT_EQ(-ESHUTDOWN, (intptr_t)wait_forever(W));
}

TEST_F(wheel, a_signal_or_an_advance_ends_a_wait)
{
	pthread_t thread;
	void *result;

	OPEN();
	catch_signal(SIGUSR1, SA_RESTART);
	pthread_create(&thread, NULL, wait_forever, W);
	while (pthread_tryjoin_np(thread, &result)) {
		pthread_kill(thread, SIGUSR1);
		sleep_ns(5 * MS);
	}
	ASSERT_EQ(-EINTR, (intptr_t)result);

	ASSERT_EQ(0, twheel_add(W, KEY(1), HOUR));
	pthread_create(&thread, NULL, wait_forever, W);
	sleep_ns(20 * MS);
	ADVANCE_TO(HOUR);
	ASSERT_EQ(1, join(thread));
}

/* Cascades and postponed timers must not stall a loop that is told of edges only. */
TEST_F(wheel, an_edge_triggered_loop_gets_every_event)
{
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0), total = scaled(20000), count;
	struct twheel_event events[64];
	int64_t due;

	OPEN_REAL(.slots = { 16, 16 });
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, twheel_fd(W), &edge));
	due = twheel_now(W) + 300 * MS;
	for (int i = 0; i < total; i++) {
		ASSERT_EQ(0, twheel_add_at(W, KEY(i), due));
		ASSERT_EQ(1, twheel_add_at(W, KEY(i), due + 50 * MS));
	}
	while (total) {
		ASSERT_EQ(1, epoll_wait(epoll, &edge, 1, 20000));
		while ((count = twheel_wait(W, events, 64, 0)) > 0) {
			ASSERT_LE(due + 50 * MS, twheel_now(W));
			total -= count;
		}
	}
}

#define RACERS		3
#define RACE_KEYS	8

struct race {
	struct twheel *wheel;
	uint64_t first_key;
	long armed[RACERS];
	int racers;
};

/* Counts armings begun, less those that it saw end. */
static void *run_race(void *arg)
{
	struct race *race = arg;
	int me = __atomic_fetch_add(&race->racers, 1, __ATOMIC_RELAXED);
	struct random random = random_seeded(me);
	struct twheel_event events[4];

	for (long i = scaled(30000); i--;) {
		uint64_t key = race->first_key + random_below(&random, RACE_KEYS);

		if (i % 8 < 5)
			race->armed[me] +=
				1 - twheel_add(race->wheel, key, random_below(&random, 4 * MS));
		else if (i % 8 == 5)
			race->armed[me] -= twheel_cancel(race->wheel, key);
		else if (i % 8 == 6)
			twheel_advance(race->wheel, MS);
		else
			race->armed[me] -= twheel_wait(race->wheel, events, 4, 0);
	}
	return NULL;
}

TEST_F(wheel, threads_share_a_handle)
{
	struct race race = { .first_key = KEY(0) };
	pthread_t threads[RACERS];
	long armed = 0;

	OPEN();
	race.wheel = W;
	for (int i = 0; i < RACERS; i++)
		pthread_create(&threads[i], NULL, run_race, &race);
	for (int i = 0; i < RACERS; i++)
		join(threads[i]);
	for (int i = 0; i < RACERS; i++)
		armed += race.armed[i];
	for (int i = 0; i < RACE_KEYS; i++)
		armed -= twheel_cancel(W, KEY(i));
	ASSERT_EQ(0, armed);
}

TEST_HARNESS_MAIN
