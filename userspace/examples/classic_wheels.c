// SPDX-License-Identifier: MIT
/* Three textbook timer wheels, each only a choice of settings. */

#include "example.h"

static const struct design {
	const char *title;
	struct twheel_options options;
	int64_t delays_ms[3];
} designs[] = {
	{ "cascading wheel", { .slots = { 256, 64, 64, 64, 64 } }, { 255, 257, 16384 } },
	{ "clock face",
	  { .tick_ns = TWHEEL_SEC, .slots = { 60, 60, 24 } },
	  { 5000, 65000, 3820000 } },
	{ "wheel with rounds", { .tick_ns = TWHEEL_SEC, .slots = { 60 } }, { 300, 60000, 125000 } },
};

static void show(const struct design *design, uint32_t backend)
{
	struct twheel_options options = design->options;
	struct twheel_event event;
	struct twheel *wheel;
	int64_t next;

	options.backend = backend;
	options.clock = TWHEEL_CLOCK_MANUAL;
	must_open(twheel_open(&wheel, &options));
	for (int key = 0; key < 3; key++)
		TRY(twheel_add(wheel, key, design->delays_ms[key] * TWHEEL_MSEC));

	while (TRY(twheel_next_deadline(wheel, &next))) {
		TRY(twheel_advance(wheel, next - twheel_now(wheel)));
		while (TRY(twheel_wait(wheel, &event, 1, 0)))
			printf("%s: %" PRId64 " ms fired at %" PRId64 " ms\n", design->title,
			       event.deadline / TWHEEL_MSEC, twheel_now(wheel) / TWHEEL_MSEC);
	}
	twheel_close(wheel);
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 3; i++)
		show(&designs[i], chosen_backend(argv));
	return 0;
}
