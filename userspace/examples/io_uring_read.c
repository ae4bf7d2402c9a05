// SPDX-License-Identifier: MIT
/* Events through io_uring: a kernel wheel is read like any other descriptor. */

#include <liburing.h>

#include "example.h"

#define TIMERS	3

int main(void)
{
	struct twheel_event events[16];
	struct io_uring_cqe *completion;
	struct twheel *wheel;
	struct io_uring ring;

	must_open(twheel_open(&wheel, NULL));
	TRY(io_uring_queue_init(4, &ring, 0));
	for (int key = 1; key <= TIMERS; key++)
		TRY(twheel_add(wheel, key, key * 20 * TWHEEL_MSEC));

	for (int left = TIMERS; left;) {
		int count;

		io_uring_prep_read(io_uring_get_sqe(&ring), twheel_fd(wheel), events,
				   sizeof(events), 0);
		TRY(io_uring_submit(&ring));
		TRY(io_uring_wait_cqe(&ring, &completion));
		count = TRY(completion->res) / sizeof(*events);
		io_uring_cqe_seen(&ring, completion);

		for (int i = 0; i < count; i++, left--)
			printf("expired %" PRIu64 "\n", events[i].key);
	}

	io_uring_queue_exit(&ring);
	twheel_close(wheel);
	return 0;
}
