// SPDX-License-Identifier: MIT
/* The clock, and waiting for events. */

#include "handle.h"

int64_t twheel_now(const struct twheel *wheel)
{
	return tw_now(wheel);
}

int twheel_advance(struct twheel *wheel, int64_t delta_ns)
{
	return tw_look(wheel, advance, delta_ns);
}

int twheel_fd(const struct twheel *wheel)
{
	return tw_look(wheel, fd);
}

int twheel_wait(struct twheel *wheel, struct twheel_event *events, size_t max, int64_t timeout_ns)
{
	return max ? tw_change(wheel, wait, events, tw_count(max), timeout_ns) : -EINVAL;
}

void twheel_shutdown(struct twheel *wheel)
{
	int saved_errno = errno;

	__atomic_store_n(&wheel->stop, 1, __ATOMIC_SEQ_CST);
	if (!wheel->refusal)
		wheel->backend->shutdown(wheel);
	errno = saved_errno;
}
