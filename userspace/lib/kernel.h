/* SPDX-License-Identifier: MIT */
/* The kernel backend: /dev/twheel's ioctls and mappings. */
#ifndef TW_KERNEL_H
#define TW_KERNEL_H

#include "handle.h"

int tw_kernel_open(struct twheel *wheel, int fd, const struct twheel_settings *settings);
int tw_kernel_unpublish(int fd, const struct twheel_name_args *args);

#endif /* TW_KERNEL_H */
