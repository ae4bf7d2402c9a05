// SPDX-License-Identifier: GPL-2.0
/* twheel: millions of timers behind one file descriptor. */

#include <linux/miscdevice.h>
#include <linux/module.h>

#include "account.h"
#include "file.h"
#include "lifecycle.h"
#include "mmap.h"
#include "named.h"

static struct miscdevice tw_misc = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "twheel",
	.fops	= &tw_fops,
	.mode	= 0666,
};

static int __init tw_init(void)
{
	int err;

	tw_account_init();
	err = tw_alarm_init();
	if (err)
		return err;
	err = tw_share_init();
	if (err)
		goto exit_alarm;
	err = tw_mmap_init();
	if (err)
		goto exit_share;
	err = tw_lifecycle_init();
	if (err)
		goto exit_mmap;
	err = tw_named_init(&tw_fops);
	if (err)
		goto exit_lifecycle;
	err = misc_register(&tw_misc);
	if (err)
		goto exit_named;
	return 0;

exit_named:
	tw_named_exit();
exit_lifecycle:
	tw_lifecycle_exit();
exit_mmap:
	tw_mmap_exit();
exit_share:
	tw_share_exit();
exit_alarm:
	tw_alarm_exit();
	return err;
}

static void __exit tw_exit(void)
{
	misc_deregister(&tw_misc);
	tw_named_exit();
	tw_lifecycle_exit();
	tw_mmap_exit();
	tw_share_exit();
	tw_alarm_exit();
}

module_init(tw_init);
module_exit(tw_exit);

MODULE_DESCRIPTION("Cascading timer wheels behind /dev/twheel");
MODULE_LICENSE("GPL");
MODULE_VERSION(TWHEEL_VERSION);
