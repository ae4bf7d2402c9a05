// SPDX-License-Identifier: MIT
/* Periodic callbacks on a background thread, while the main thread does something else. */

#include <semaphore.h>

#include "example.h"

#define BEATS	5

struct heart {
	uint64_t beats;
	sem_t done;
};

static void on_timer(struct twheel_timer *timer, void *arg, uint64_t count)
{
	struct heart *heart = arg;

	/* After a stall, one call stands for several periods. */
	while (count-- && heart->beats < BEATS)
		printf("beat %" PRIu64 "\n", ++heart->beats);
	if (heart->beats == BEATS) {
		twheel_timer_cancel(timer);
		sem_post(&heart->done);
	}
}

int main(int argc, char **argv)
{
	struct twheel_options options = { .backend = chosen_backend(argv) };
	struct twheel_dispatcher *dispatcher;
	struct twheel_timer *timer;
	struct heart heart = {};

	sem_init(&heart.done, 0, 0);
	must_open(twheel_dispatcher_open(&dispatcher, &options));
	TRY(twheel_timer_new(&timer, dispatcher, on_timer, &heart));
	TRY(twheel_timer_start(timer, 20 * TWHEEL_MSEC, 20 * TWHEEL_MSEC));
	TRY(twheel_dispatcher_start_thread(dispatcher));

	sem_wait(&heart.done);
	twheel_dispatcher_close(dispatcher);
	return 0;
}
