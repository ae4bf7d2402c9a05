/* SPDX-License-Identifier: MIT */
/* Device nodes, and why one cannot be opened. */
#ifndef TWHEEL_NODE_H
#define TWHEEL_NODE_H

#define MAIN_NODE	"/dev/twheel"
#define NODE_PREFIX	MAIN_NODE "-"
/* Has an entry for each named wheel, whatever has become of its node. */
#define SYSFS_PREFIX	"/sys/class/twheel/twheel-"

struct path {
	char s[128];
};

struct path node_path(const char *name);
/* False in a container or a sandbox that has a /dev of its own. */
bool dev_is_the_kernels(void);

/* Given 0 or a negative errno from an open, exit with the cause and the remedy if it failed. */
void check_main_node(int error);
void check_named_node(const char *name, int error);

#endif /* TWHEEL_NODE_H */
