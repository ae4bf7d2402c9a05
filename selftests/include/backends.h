/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fixture that runs each test on both backends, with small and with large keys.
 * On the host, which has no module, EMBEDDED_ONLY leaves the kernel out.
 */
#ifndef TEST_BACKENDS_H
#define TEST_BACKENDS_H

#include "util.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
/* Tests end in _exit(), which skips the usual check. */
#define leaked()	__lsan_do_recoverable_leak_check()

/* A cancelled thread leaves ASan's marks on its stack, where ASan's sigaltstack() trips on them. */
const char *__asan_default_options(void)
{
	return "use_sigaltstack=0";
}
#else
#define leaked()	0
#endif

FIXTURE(wheel) {
	struct twheel *wheel;
	struct twheel_dispatcher *dispatcher;
};

FIXTURE_VARIANT(wheel) {
	uint32_t backend;
	uint64_t first_key;
};

#ifndef EMBEDDED_ONLY
FIXTURE_VARIANT_ADD(wheel, kernel_small) { TWHEEL_BACKEND_KERNEL, 0 };
FIXTURE_VARIANT_ADD(wheel, kernel_large) { TWHEEL_BACKEND_KERNEL, LARGE };
#endif
FIXTURE_VARIANT_ADD(wheel, embedded_small) { TWHEEL_BACKEND_EMBEDDED, 0 };
FIXTURE_VARIANT_ADD(wheel, embedded_large) { TWHEEL_BACKEND_EMBEDDED, LARGE };

FIXTURE_SETUP(wheel)
{
}

FIXTURE_TEARDOWN(wheel)
{
	if (self->dispatcher)
		twheel_dispatcher_close(self->dispatcher);
	else
		twheel_close(self->wheel);
	memset(self, 0, sizeof(*self));
	EXPECT_EQ(0, leaked());
}

#define W		(self->wheel)
#define KEY(n)		(variant->first_key + (n))
#define OPTIONS(...)	(&(struct twheel_options){ .backend = variant->backend, __VA_ARGS__ })

/* Replace the fixture's wheel. */
#define OPEN_WITH(options) do {						\
	twheel_close(W);						\
	ASSERT_EQ(0, twheel_open(&W, options));				\
	ASSERT_EQ(variant->backend, twheel_backend(W));			\
} while (0)
#define OPEN_REAL(...)	OPEN_WITH(OPTIONS(__VA_ARGS__))
#define OPEN(...)	OPEN_REAL(.clock = TWHEEL_CLOCK_MANUAL, __VA_ARGS__)

#define ADVANCE_TO(time)	REQUIRE_EQ(0, twheel_advance(W, (time) - twheel_now(W)))

#define NO_EVENT() do {							\
	struct twheel_event none;					\
									\
	ASSERT_EQ(0, twheel_wait(W, &none, 1, 0));			\
} while (0)

#define EVENT(key_number, its_deadline, its_count) do {			\
	struct twheel_event next;					\
									\
	ASSERT_EQ(1, twheel_wait(W, &next, 1, 0));			\
	ASSERT_EQ(KEY(key_number), next.key);				\
	ASSERT_EQ(its_deadline, next.deadline);				\
	ASSERT_EQ(its_count, next.count);				\
} while (0)

/* Not a nanosecond before @time, and then at once. */
#define FIRES_AT(time, key_number, its_deadline) do {			\
	ADVANCE_TO((time) - 1);						\
	NO_EVENT();							\
	ADVANCE_TO(time);						\
	EVENT(key_number, its_deadline, 1);				\
} while (0)

#endif /* TEST_BACKENDS_H */
