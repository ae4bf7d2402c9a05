// SPDX-License-Identifier: GPL-2.0
/* twheel: millions of timers behind one file descriptor. */

#include <linux/miscdevice.h>
#include <linux/module.h>

#include "account.h"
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
	err = tw_tick_init();
	if (err)
		return err;
	err = tw_named_init();
	if (err)
		goto exit_tick;
	err = misc_register(&tw_misc);
	if (err)
		goto exit_named;
	return 0;

exit_named:
	tw_named_exit();
exit_tick:
	tw_tick_exit();
	return err;
}

static void __exit tw_exit(void)
{
	misc_deregister(&tw_misc);
	tw_named_exit();
	tw_tick_exit();
}

module_init(tw_init);
module_exit(tw_exit);

MODULE_DESCRIPTION("Cascading timer wheels behind /dev/twheel");
MODULE_LICENSE("GPL");
MODULE_VERSION(TWHEEL_VERSION);
