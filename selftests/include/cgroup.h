/* SPDX-License-Identifier: GPL-2.0 */
/* A memory cgroup of the test's own, which is how the kernel's accounting is read. */
#ifndef TEST_CGROUP_H
#define TEST_CGROUP_H

#include <sys/stat.h>

#include "util.h"

#define CGROUP	"/sys/fs/cgroup/twheel-test"

static inline int cgroup_enter(void)
{
	return write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory") ?:
	       sys(mkdir(CGROUP, 0755)) ?: write_file(CGROUP "/cgroup.procs", "0");
}

static inline int cgroup_leave(void)
{
	return write_file("/sys/fs/cgroup/cgroup.procs", "0") ?: sys(rmdir(CGROUP));
}

/* Good to about a megabyte: charges are made in batches. */
static inline long cgroup_mib(void)
{
	return atoll(read_file(CGROUP "/memory.current")) >> 20;
}

#endif /* TEST_CGROUP_H */
