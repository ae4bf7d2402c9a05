/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for events. */
#ifndef TW_READ_H
#define TW_READ_H

#include "device.h"

ssize_t tw_read_iter(struct kiocb *iocb, struct iov_iter *to);
__poll_t tw_poll(struct file *file, struct poll_table_struct *table);
long tw_ioctl_wait(struct tw_device *dev, struct twheel_wait_args __user *argp);
void tw_wake_all(struct tw_device *dev);

#endif /* TW_READ_H */
