// SPDX-License-Identifier: GPL-2.0
/* What a job queue needs: tokens, attempts, renewing, moving and clearing. */

#include <pthread.h>

#include "backends.h"

#define LEASE	(30 * SEC)

#define TAKE(event)	REQUIRE_EQ(1, twheel_wait(W, event, 1, 0))
#define APPLY(...)	twheel_apply(W, &(struct twheel_op){ .key = KEY(1), __VA_ARGS__ })

TEST_F(wheel, any_delivery_acknowledges_a_slow_job)
{
	struct twheel_event first, second;

	OPEN();
	for (int by_deadline = 0; by_deadline <= 1; by_deadline++) {
		ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, LEASE));
		TAKE(&first);
		ASSERT_EQ(0, twheel_advance(W, 45 * SEC));
		TAKE(&second);
		if (by_deadline)
			REQUIRE_EQ(1, APPLY(.opcode = TWHEEL_OP_CANCEL, .flags = TWHEEL_IF_DEADLINE,
					    .if_deadline = first.deadline));
		else
			REQUIRE_EQ(1, twheel_acknowledge(W, &first));
		ASSERT_EQ(-ENOENT, twheel_acknowledge(W, &second));
	}
}

TEST_F(wheel, an_old_event_cannot_end_a_new_job_with_the_same_deadline)
{
	struct twheel_event old, new;

	OPEN();
	for (int64_t lease = 0; lease <= LEASE; lease += LEASE) {
		ASSERT_EQ(0, APPLY(.opcode = TWHEEL_OP_ADD, .period_ns = lease,
				   .flags = lease ? TWHEEL_LEASE : 0));
		TAKE(&old);
		ASSERT_EQ(!!lease, twheel_add_lease(W, KEY(1), 0, LEASE));
		ASSERT_EQ(-ESTALE, twheel_acknowledge(W, &old));
		TAKE(&new);
		ASSERT_EQ(old.deadline, new.deadline);
		ASSERT_EQ(-ESTALE, twheel_acknowledge(W, &old));
		ASSERT_EQ(1, twheel_acknowledge(W, &new));
	}
}

TEST_F(wheel, a_lease_is_renewed_twice_and_then_acknowledged)
{
	struct twheel_event event;

	OPEN();
	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, LEASE));
	TAKE(&event);
	for (int beat = 0; beat < 2; beat++) {
		ASSERT_EQ(0, twheel_advance(W, 20 * SEC));
		NO_EVENT();
		ASSERT_EQ(1, twheel_renew(W, &event, LEASE));
	}
	ASSERT_EQ(-EINVAL, twheel_renew(W, &event, 0));
	ASSERT_EQ(1, twheel_acknowledge(W, &event));
	ASSERT_EQ(-ENOENT, twheel_renew(W, &event, LEASE));
}

TEST_F(wheel, a_renewal_sets_only_the_next_deadline)
{
	struct twheel_event event;

	OPEN();
	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, LEASE));
	TAKE(&event);
	ASSERT_EQ(1, twheel_renew(W, &event, HOUR));
	FIRES_AT(HOUR, 1, HOUR);
	FIRES_AT(HOUR + LEASE, 1, HOUR + LEASE);

	ASSERT_EQ(1, twheel_add_periodic(W, KEY(1), 0, LEASE));
	ASSERT_EQ(-ESTALE, twheel_renew(W, &event, HOUR));
	TAKE(&event);
	ASSERT_EQ(-EINVAL, twheel_renew(W, &event, HOUR));
}

TEST_F(wheel, an_event_says_what_it_is_and_which_attempt)
{
	struct twheel_event event;
	struct twheel_entry entry;

	OPEN();
	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, MS));
	for (long attempt = 1; attempt <= scaled(66000); attempt++) {
		TAKE(&event);
		ASSERT_EQ(TWHEEL_EVENT_LEASE, event.flags);
		ASSERT_EQ(attempt < 65535 ? attempt : 65535, event.attempt);
		ASSERT_EQ(0, twheel_advance(W, MS));
	}
	ASSERT_EQ(1, twheel_query(W, KEY(1), &entry));
	ASSERT_EQ(event.attempt, entry.attempts);

	ASSERT_EQ(1, twheel_add_periodic(W, KEY(1), 0, MS));
	TAKE(&event);
	ASSERT_EQ(TWHEEL_EVENT_PERIODIC, event.flags);
	ASSERT_EQ(1, event.attempt);
}

TEST_F(wheel, a_move_keeps_the_lease_and_outdates_its_events)
{
	struct twheel_event event;

	OPEN();
	ASSERT_EQ(-ENOENT, twheel_move(W, KEY(1), HOUR));
	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, LEASE));
	TAKE(&event);
	ASSERT_EQ(1, twheel_move(W, KEY(1), HOUR));
	ASSERT_EQ(-ESTALE, twheel_acknowledge(W, &event));
	FIRES_AT(HOUR, 1, HOUR);
	FIRES_AT(HOUR + LEASE, 1, HOUR + LEASE);
}

TEST_F(wheel, a_session_past_its_deadline_is_not_revived)
{
	OPEN(.tick_ns = SEC);
	ASSERT_EQ(0, twheel_add(W, KEY(1), 10 * MS));
	ADVANCE_TO(10 * MS - 1);
	ASSERT_EQ(1, APPLY(.opcode = TWHEEL_OP_ADD, .flags = TWHEEL_IF_NOT_DUE, .time_ns = MS + 1));
	ADVANCE_TO(11 * MS);
	ASSERT_EQ(-ETIME,
		  APPLY(.opcode = TWHEEL_OP_ADD, .flags = TWHEEL_IF_NOT_DUE, .time_ns = HOUR));
	FIRES_AT(SEC, 1, 11 * MS);
	ASSERT_EQ(-ENOENT, APPLY(.opcode = TWHEEL_OP_ADD, .flags = TWHEEL_IF_NOT_DUE));
}

TEST_F(wheel, the_statistics_give_the_age_of_the_oldest_event)
{
	struct twheel_stats stats;

	OPEN();
	for (int i = 1; i <= 100; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(i), i * SEC));
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_EQ(0, stats.oldest_event_ns);
	ADVANCE_TO(HOUR);
	for (int i = 1; i < 70; i++)
		REQUIRE_EQ(1, twheel_cancel(W, KEY(i)));
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_EQ(HOUR - 70 * SEC, stats.oldest_event_ns);
	ASSERT_EQ(31, stats.ready);
}

static void *wait_for_key(void *wheel)
{
	static struct twheel_event event;

	return twheel_wait(wheel, &event, 1, TWHEEL_FOREVER) == 1 ? &event.key : NULL;
}

TEST_F(wheel, clearing_ends_every_kind_of_timer_and_strands_no_consumer)
{
	struct twheel_stats stats;
	pthread_t consumer;
	uint64_t *key;

	OPEN();
	for (int i = 0; i < 3000; i++)
		REQUIRE_EQ(0, twheel_add(W, KEY(i * 3), i % 7 ? i * MS : TWHEEL_NEVER));
	ASSERT_EQ(0, twheel_add_lease(W, KEY(1), 0, LEASE));
	ASSERT_EQ(0, twheel_add_periodic(W, KEY(2), SEC, SEC));
	ASSERT_EQ(0, twheel_clear(W));
	ASSERT_FALSE(readable(twheel_fd(W)));
	ASSERT_EQ(0, twheel_get_stats(W, &stats));
	ASSERT_EQ(0, stats.timers);

	ASSERT_EQ(0, pthread_create(&consumer, NULL, wait_for_key, W));
	sleep_ns(20 * MS);
	ASSERT_EQ(0, twheel_clear(W));
	ADVANCE_TO(HOUR);
	ASSERT_EQ(0, twheel_add(W, KEY(5), 0));
	ASSERT_EQ(0, pthread_join(consumer, (void **)&key));
	ASSERT_NE(NULL, key);
	ASSERT_EQ(KEY(5), *key);
}

static long events_taken;

static void *take_for_ever(void *wheel)
{
	struct twheel_event event;

	while (twheel_wait(wheel, &event, 1, TWHEEL_FOREVER) == 1)
		__atomic_fetch_add(&events_taken, 1, __ATOMIC_RELAXED);
	return NULL;
}

TEST_F(wheel, a_consumer_that_is_cancelled_in_a_wait_ends_and_loses_no_event)
{
	struct random random = random_seeded(1);
	const long rounds = 10 + scaled(200);
	struct twheel_event event;
	pthread_t consumer;
	void *result;

	OPEN();
	for (long round = 0; round < rounds; round++) {
		ASSERT_EQ(0, pthread_create(&consumer, NULL, take_for_ever, W));
		sleep_ns(random_below(&random, MS));
		ASSERT_EQ(0, twheel_add(W, KEY(round), 0));
		ASSERT_EQ(0, pthread_cancel(consumer));
		ASSERT_EQ(0, pthread_join(consumer, &result));
		ASSERT_EQ(PTHREAD_CANCELED, result);
		events_taken += twheel_wait(W, &event, 1, 0);
	}
	ASSERT_EQ(rounds, events_taken);
}

TEST_HARNESS_MAIN
