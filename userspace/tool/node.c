// SPDX-License-Identifier: MIT

#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "node.h"
#include "report.h"

#define MAIN_NUMBER	"/sys/class/misc/twheel/dev"

struct path node_path(const char *name)
{
	struct path path;

	snprintf(path.s, sizeof(path.s), NODE_PREFIX "%s", name);
	return path;
}

static bool module_is_loaded(void)
{
	return !access(MAIN_NUMBER, F_OK) || !access(MAIN_NODE, F_OK);
}

bool dev_is_the_kernels(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "r");
	const struct mntent *mount;
	bool devtmpfs = false;

	if (!mounts)
		return false;
	/* The last mount on /dev covers the others. */
	while ((mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_dir, "/dev"))
			devtmpfs = !strcmp(mount->mnt_type, "devtmpfs");
	endmntent(mounts);
	return devtmpfs;
}

/* Exit if the kernel has the device whose number is in @number_file, yet @node is missing. */
static void explain_missing_node(const char *node, const char *number_file)
{
	FILE *file = fopen(number_file, "r");
	unsigned int major, minor;

	if (!file || fscanf(file, "%u:%u", &major, &minor) != 2)
		return;
	if (!dev_is_the_kernels())
		quit(STATUS_ERROR,
		     "%s exists, but not in this process's own /dev: give a service with PrivateDevices= \"BindPaths=%s\", or a container \"--device %s\"",
		     node, node, node);
	quit(STATUS_ERROR,
	     "%s has been deleted, but its device is still there: make it again with \"sudo mknod -m 600 %s c %u %u\", then set its owner and mode",
	     node, node, major, minor);
}

/* Exit if @error has a cause that the node's surroundings show. */
static void explain_node(const char *node, const char *number_file, int error)
{
	/* A node's permissions give EACCES. It is a cgroup's list of devices that gives EPERM. */
	if (error == -EPERM)
		quit(STATUS_ERROR,
		     "%s is forbidden by this process's device policy: give a service \"DeviceAllow=%s rw\", or a container \"--device %s\"",
		     node, node, node);
	if (error == -ENODEV || error == -ENXIO)
		quit(STATUS_ERROR,
		     "%s is left from a wheel or a module that is gone: create the wheel, or if it exists give this container its node again",
		     node);
	if (error == -ENOENT)
		explain_missing_node(node, number_file);
	if (error == -ENOENT && !module_is_loaded())
		quit(STATUS_ERROR,
		     MAIN_NODE " does not exist: load the module with \"sudo modprobe twheel\"");
}

void check_main_node(int error)
{
	explain_node(MAIN_NODE, MAIN_NUMBER, error);
	check(MAIN_NODE, error);
}

void check_named_node(const char *name, int error)
{
	struct path number_file;

	snprintf(number_file.s, sizeof(number_file.s), SYSFS_PREFIX "%s/dev", name);
	explain_node(node_path(name).s, number_file.s, error);
	check(name, error);
}
