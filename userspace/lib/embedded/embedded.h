/* SPDX-License-Identifier: MIT */
/* The embedded backend: the device's ioctls, answered by an engine in this process. */
#ifndef TW_EMBEDDED_H
#define TW_EMBEDDED_H

#include <linux/twheel.h>

struct tw_embedded;

int tw_embedded_open(struct tw_embedded **embedded, struct twheel_settings *settings);
void tw_embedded_close(struct tw_embedded *embedded);
int tw_embedded_fd(struct tw_embedded *embedded);
struct twheel_cell *tw_embedded_cells(const struct tw_embedded *embedded);
int tw_embedded_ioctl(struct tw_embedded *embedded, unsigned int cmd, void *arg);

#endif /* TW_EMBEDDED_H */
