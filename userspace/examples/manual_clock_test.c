// SPDX-License-Identifier: MIT
/* An application's unit test on the manual clock: hours of retries, in no time. */

#include "example.h"

#define MINUTE		(60 * TWHEEL_SEC)

/* The code under test: retry with a doubling delay, an hour at most. */

static int retry_later(struct twheel *wheel, uint64_t job, int failures)
{
	return twheel_add(wheel, job, failures < 6 ? MINUTE << failures : 60 * MINUTE);
}

/* The test */

static int64_t skip_to_next_event(struct twheel *wheel)
{
	struct twheel_event event;
	int64_t next;

	if (!TRY(twheel_next_deadline(wheel, &next)))
		errx(1, "no retry is pending");
	TRY(twheel_advance(wheel, next - twheel_now(wheel)));
	if (!TRY(twheel_wait(wheel, &event, 1, 0)))
		errx(1, "the retry did not come");
	return twheel_now(wheel);
}

int main(void)
{
	static const int expected_minutes[] = { 1, 3, 7, 15, 31, 63, 123, 183 };
	/* A test should run where the module is not loaded, too. */
	struct twheel_options options = {
		.backend = TWHEEL_BACKEND_AUTO,
		.clock = TWHEEL_CLOCK_MANUAL,
	};
	struct twheel *wheel;

	must_open(twheel_open(&wheel, &options));
	for (int failures = 0; failures < 8; failures++) {
		TRY(retry_later(wheel, 42, failures));
		if (skip_to_next_event(wheel) != expected_minutes[failures] * MINUTE)
			errx(1, "retry %d came at the wrong time", failures);
	}
	printf("8 retries over %" PRId64 " minutes, all on time\n", twheel_now(wheel) / MINUTE);
	twheel_close(wheel);
	return 0;
}
