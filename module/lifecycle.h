/* SPDX-License-Identifier: GPL-2.0 */
/* Making a wheel, fixing its settings, and freeing it. */
#ifndef TW_LIFECYCLE_H
#define TW_LIFECYCLE_H

#include "device.h"

int tw_lifecycle_init(void);
void tw_lifecycle_exit(void);
struct tw_device *tw_device_create(void);
void tw_device_put(struct tw_device *dev);
int tw_device_complete_settings(struct twheel_settings *settings);
int tw_device_setup(struct tw_device *dev, struct twheel_settings *settings);
int tw_device_setup_defaults(struct tw_device *dev);
int tw_device_stats(struct tw_device *dev, struct twheel_stats *stats);

/* Every use of a wheel begins here: check @access, and fix the settings if need be. */
static inline int tw_file_use(const struct file *file, fmode_t access)
{
	struct tw_device *dev = file->private_data;

	if (unlikely(!tw_file_allows(file, access)))
		return -EACCES;
	return likely(tw_device_fixed(dev)) ? 0 : tw_device_setup_defaults(dev);
}

#endif /* TW_LIFECYCLE_H */
