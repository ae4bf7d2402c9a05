/* SPDX-License-Identifier: GPL-2.0 */
/* Opening, closing and describing a wheel's file. */
#ifndef TW_FILE_H
#define TW_FILE_H

#include <linux/fs.h>

extern const struct file_operations tw_fops;

#endif /* TW_FILE_H */
