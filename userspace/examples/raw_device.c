// SPDX-License-Identifier: MIT
/* The device with no library: the uapi header, ioctl(), poll() and read(). */

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/twheel.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(void)
{
	struct twheel_op cancel = { .opcode = TWHEEL_OP_CANCEL, .key = 2 };
	struct pollfd wheel = { .fd = open("/dev/twheel", O_RDWR | O_CLOEXEC), .events = POLLIN };
	struct twheel_event event = {};

	if (wheel.fd < 0)
		err(1, "/dev/twheel (try \"sudo modprobe twheel\", and check its mode)");

	for (int key = 1; key <= 3; key++) {
		struct twheel_op add = {
			.opcode = TWHEEL_OP_ADD,
			.key = key,
			.time_ns = key * INT64_C(20000000),
		};

		if (ioctl(wheel.fd, TWHEEL_IOC_ADD, &add) < 0)
			err(1, "add");
	}
	if (ioctl(wheel.fd, TWHEEL_IOC_CANCEL, &cancel) == 1)
		puts("cancelled 2");

	while (event.key != 3) {
		if (poll(&wheel, 1, -1) < 0 || read(wheel.fd, &event, sizeof(event)) < 0)
			err(1, "read");
		printf("expired %" PRIu64 "\n", event.key);
	}
	return 0;
}
