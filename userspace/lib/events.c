// SPDX-License-Identifier: MIT
/* The clock, and waiting for events. */

#include "handle.h"

int64_t twheel_now(const struct twheel *wheel)
{
	bool manual = wheel->info.settings.clock == TWHEEL_CLOCK_MANUAL;
	struct twheel_info info;

	if (!wheel->orphaned && (wheel->manual_now || !manual))
		return tw_now(wheel);
	return tw_call(wheel, TWHEEL_IOC_INFO, &info) ?: info.now;
}

int twheel_advance(struct twheel *wheel, int64_t delta_ns)
{
	return tw_call(wheel, TWHEEL_IOC_ADVANCE, &delta_ns);
}

int twheel_fd(const struct twheel *wheel)
{
	if (wheel->orphaned)
		return -ECHILD;
	return wheel->embedded ? tw_embedded_fd(wheel->embedded) : wheel->fd;
}

int twheel_wait(struct twheel *wheel, struct twheel_event *events, size_t max, int64_t timeout_ns)
{
	struct twheel_wait_args args = {
		.events = (uintptr_t)events,
		.count = tw_count(max),
		.timeout_ns = timeout_ns,
		.stop = (uintptr_t)&wheel->stop,
	};

	return tw_call(wheel, TWHEEL_IOC_WAIT, &args);
}

void twheel_shutdown(struct twheel *wheel)
{
	int saved_errno = errno;

	__atomic_store_n(&wheel->stop, 1, __ATOMIC_SEQ_CST);
	tw_call(wheel, TWHEEL_IOC_WAKE, NULL);
	errno = saved_errno;
}
