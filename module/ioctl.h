/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls. Each goes: copy in, validate, call the driver, copy out. */
#ifndef TW_IOCTL_H
#define TW_IOCTL_H

#include <linux/fs.h>

long tw_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

#endif /* TW_IOCTL_H */
