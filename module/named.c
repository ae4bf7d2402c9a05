// SPDX-License-Identifier: GPL-2.0
/*
 * Names have a major of their own. Misc minors are few on older kernels, and a
 * misc node cannot be given an owner.
 *
 * A copy of a node, such as a container's, can outlive its wheel and the module.
 * A name's minor is its hash, so the copy works again once the name is back. Hashes
 * collide, so an open also checks that the node is called what the wheel is.
 */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/dcache.h>
#include <linux/device.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "compat.h"
#include "lifecycle.h"
#include "named.h"

#define TW_NODE_PREFIX	"twheel-"
#define TW_MINORS	(MINORMASK + 1)

/* While in tw_names it holds a reference to its wheel, and one to the module. */
struct tw_name {
	struct device node;
	struct tw_device *wheel;
	/* The task that is making the node, for as long as that takes. */
	const struct task_struct *creator;
	umode_t mode;
	kuid_t uid;
	kgid_t gid;
};

/* Indexed by minor. */
static DEFINE_XARRAY_ALLOC(tw_names);
static DEFINE_MUTEX(tw_names_lock);

static unsigned int tw_major;
module_param_named(major, tw_major, uint, 0444);
MODULE_PARM_DESC(major, "Major number of named wheels (default: any that is free)");

/*
 * Only devtmpfs is told the mode and the owner. If uevents carried them too, udev
 * would undo a chmod or a chown at each one.
 */
static char *tw_name_devnode(TW_DEVNODE_CONST struct device *node, umode_t *mode, kuid_t *uid,
			     kgid_t *gid)
{
	const struct tw_name *name = container_of(node, struct tw_name, node);

	if (READ_ONCE(name->creator) != current)
		return NULL;
	if (mode)
		*mode = name->mode;
	if (uid)
		*uid = name->uid;
	if (gid)
		*gid = name->gid;
	return NULL;
}

static void tw_name_free(struct device *node)
{
	kfree(container_of(node, struct tw_name, node));
}

static const struct device_type tw_name_type = {
	.devnode = tw_name_devnode,
	.release = tw_name_free,
};

static struct class tw_class = {
	.name = "twheel",
};

static bool tw_file_is_called(const struct file *file, const char *text)
{
	struct name_snapshot snapshot;
	bool same;

	take_dentry_name_snapshot(&snapshot, file->f_path.dentry);
	same = !strcmp(snapshot.name.name, text);
	release_dentry_name_snapshot(&snapshot);
	return same;
}

/* The wheel behind a node, with a new reference, or an ERR_PTR(). */
struct tw_device *tw_named_get(const struct file *file)
{
	struct tw_device *wheel = ERR_PTR(-ENODEV);
	const struct tw_name *name;

	mutex_lock(&tw_names_lock);
	name = xa_load(&tw_names, iminor(file_inode(file)));
	if (name && tw_file_is_called(file, dev_name(&name->node))) {
		wheel = name->wheel;
		kref_get(&wheel->refs);
	}
	mutex_unlock(&tw_names_lock);
	return wheel;
}

static struct tw_name *tw_name_find(const char *text)
	__must_hold(&tw_names_lock)
{
	struct tw_name *name;
	unsigned long minor;

	xa_for_each(&tw_names, minor, name)
		if (!strcmp(dev_name(&name->node) + strlen(TW_NODE_PREFIX), text))
			return name;
	return NULL;
}

/* The first uevent is held back until tw_name_devnode() has stopped answering. */
static int tw_name_make_node(struct tw_name *name)
{
	int err;

	dev_set_uevent_suppress(&name->node, true);
	WRITE_ONCE(name->creator, current);
	err = device_add(&name->node);
	WRITE_ONCE(name->creator, NULL);
	if (err)
		return err;
	dev_set_uevent_suppress(&name->node, false);
	kobject_uevent(&name->node.kobj, KOBJ_ADD);
	return 0;
}

static int tw_name_add(struct tw_name *name, const char *text)
	__must_hold(&tw_names_lock)
{
	u32 hash = jhash(text, strlen(text), 0) & MINORMASK;
	u32 minor;
	int err;

	if (tw_name_find(text))
		return -EEXIST;
	err = dev_set_name(&name->node, TW_NODE_PREFIX "%s", text);
	if (err)
		return err;
	/* If another name has that minor, this takes the next that is free. */
	err = xa_alloc_cyclic(&tw_names, &minor, name, XA_LIMIT(0, MINORMASK), &hash, GFP_KERNEL);
	if (err < 0)
		return err;

	name->node.devt = MKDEV(tw_major, minor);
	err = tw_name_make_node(name);
	if (err) {
		xa_erase(&tw_names, minor);
		return err;
	}
	kref_get(&name->wheel->refs);
	__module_get(THIS_MODULE);
	return 0;
}

static int tw_get_name_args(struct twheel_name_args *args, const void __user *argp, u32 modes)
{
	size_t length;

	if (copy_from_user(args, argp, sizeof(*args)))
		return -EFAULT;
	if (args->flags || args->mode & ~modes || args->name[TWHEEL_NAME_MAX])
		return -EINVAL;
	length = strspn(args->name, TWHEEL_NAME_CHARS);
	if (!length || memchr_inv(args->name + length, 0, sizeof(args->name) - length))
		return -EINVAL;
	return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

long tw_ioctl_publish(struct tw_device *dev, const void __user *argp)
{
	struct twheel_name_args args;
	struct tw_name *name;
	int err;

	err = tw_get_name_args(&args, argp, 0777);
	if (err)
		return err;
	name = kzalloc(sizeof(*name), TW_GFP);
	if (!name)
		return -ENOMEM;

	name->wheel = dev;
	name->mode = args.mode ?: 0600;
	current_fsuid_fsgid(&name->uid, &name->gid);
	device_initialize(&name->node);
	name->node.class = &tw_class;
	name->node.type = &tw_name_type;

	mutex_lock(&tw_names_lock);
	err = tw_name_add(name, args.name);
	mutex_unlock(&tw_names_lock);
	if (err)
		put_device(&name->node);
	return err;
}

long tw_ioctl_unpublish(const void __user *argp)
{
	struct twheel_name_args args;
	struct tw_name *name;
	int err;

	err = tw_get_name_args(&args, argp, 0);
	if (err)
		return err;

	mutex_lock(&tw_names_lock);
	name = tw_name_find(args.name);
	if (name) {
		xa_erase(&tw_names, MINOR(name->node.devt));
		device_del(&name->node);
	}
	mutex_unlock(&tw_names_lock);
	if (!name)
		return -ENOENT;

	tw_device_put(name->wheel);
	put_device(&name->node);
	/* Never the last reference: the caller's file holds one. */
	module_put(THIS_MODULE);
	return 0;
}

int __init tw_named_init(const struct file_operations *fops)
{
	int err;

	err = __register_chrdev(tw_major, 0, TW_MINORS, "twheel", fops);
	if (err < 0)
		return err;
	if (!tw_major)
		tw_major = err;
	err = class_register(&tw_class);
	if (err)
		__unregister_chrdev(tw_major, 0, TW_MINORS, "twheel");
	return err;
}

void tw_named_exit(void)
{
	class_unregister(&tw_class);
	__unregister_chrdev(tw_major, 0, TW_MINORS, "twheel");
}
