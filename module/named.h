/* SPDX-License-Identifier: GPL-2.0 */
/* Wheels published as /dev/twheel-NAME. */
#ifndef TW_NAMED_H
#define TW_NAMED_H

#include "device.h"

int tw_named_init(const struct file_operations *fops);
void tw_named_exit(void);
struct tw_device *tw_named_get(const struct file *file);
long tw_ioctl_publish(struct tw_device *dev, const void __user *argp);
long tw_ioctl_unpublish(const void __user *argp);

#endif /* TW_NAMED_H */
