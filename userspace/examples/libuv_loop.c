// SPDX-License-Identifier: MIT
/* Callback timers inside a libuv loop: one poll handle serves any number of them. */

#include <uv.h>

#include "example.h"

static uv_poll_t watcher;

static void say(struct twheel_timer *timer, void *word, uint64_t count)
{
	puts(word);
	if (!strcmp(word, "go"))
		uv_close((uv_handle_t *)&watcher, NULL);
}

static void readable(uv_poll_t *handle, int status, int events)
{
	TRY(twheel_dispatch(handle->data, 0));
}

int main(int argc, char **argv)
{
	static char *const words[] = { "ready", "steady", "go" };
	struct twheel_options options = { .backend = chosen_backend(argv) };
	struct twheel_dispatcher *dispatcher;
	struct twheel_timer *timer;

	must_open(twheel_dispatcher_open(&dispatcher, &options));
	for (int i = 0; i < 3; i++) {
		TRY(twheel_timer_new(&timer, dispatcher, say, words[i]));
		TRY(twheel_timer_start(timer, (i + 1) * 20 * TWHEEL_MSEC, 0));
	}

	watcher.data = dispatcher;
	TRY(uv_poll_init(uv_default_loop(), &watcher,
			 twheel_fd(twheel_dispatcher_wheel(dispatcher))));
	TRY(uv_poll_start(&watcher, UV_READABLE, readable));
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);

	twheel_dispatcher_close(dispatcher);
	return 0;
}
