// SPDX-License-Identifier: MIT

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump.h"
#include "node.h"
#include "owner.h"
#include "report.h"
#include "restore.h"
#include "wheels.h"

/* How long "remove --dump" waits for commands that had the wheel open already. */
#define LINGER_STEPS	100
#define LINGER_STEP_US	10000

static bool access_differs(const struct request *request)
{
	const struct owner *owner = &request->owner;
	struct stat node;

	if (stat(node_path(request->name).s, &node))
		return false;
	return (request->mode && request->mode != (node.st_mode & 0777)) ||
	       (owner->uid != (uid_t)-1 && owner->uid != node.st_uid) ||
	       (owner->gid != (gid_t)-1 && owner->gid != node.st_gid);
}

/* The library cannot tell a request for the monotonic clock from one for any clock. */
static bool clock_differs(const struct request *request, struct twheel *handle)
{
	struct twheel_info info;

	check(request->name, twheel_get_info(handle, &info));
	return request->clock_given && info.settings.clock != request->settings.clock;
}

/* For --if-absent: is there a wheel of that name? Warns if it is not as was asked. */
static bool exists_already(const struct request *request)
{
	struct twheel_options options = request->settings;
	struct twheel *handle;
	int err;

	options.name = request->name;
	options.flags |= TWHEEL_READ_ONLY;
	err = twheel_open(&handle, &options);
	if (err && err != -EINVAL)
		return false;
	if (err || clock_differs(request, handle))
		warning("%s: it exists already with other settings, which stay", request->name);
	if (access_differs(request))
		warning("%s: it exists already with another mode or owner, which stay",
			request->name);
	if (request->file)
		warning("%s: it exists already, so %s was not restored", request->name,
			request->file);
	return true;
}

/* The node appears last, so nobody sees it without its timers or its owner. */
enum status command_create(const struct request *request)
{
	bool if_absent = request->op.flags & TWHEEL_IF_ABSENT;
	struct wheel wheel;
	int err;

	if (if_absent && exists_already(request))
		return STATUS_YES;
	wheel = wheel_new(request->name, &request->settings);
	if (request->file)
		restore_from_file(&wheel, request->file);
	if (!create_as(request->owner))
		quit(STATUS_ERROR, "--owner needs CAP_SETUID and CAP_SETGID: try sudo");
	err = twheel_publish(wheel.handle, wheel.name, request->mode);
	if (err == -EEXIST && if_absent)
		warning("%s: it exists already, and was left as it is", wheel.name);
	else
		check(wheel.name, err);
	return STATUS_YES;
}

static void unpublish(const char *name)
{
	struct path node = node_path(name);
	struct stat before, after;
	bool had_node = !stat(node.s, &before);
	int err = twheel_unpublish(name);

	/* These can also mean that the library could not open the main node. */
	if ((err == -ENOENT || err == -EPERM) && open(MAIN_NODE, O_RDONLY) < 0)
		check_main_node(-errno);
	check(name, err);
	/* The kernel deletes only the node that it made, not one that mknod made in its place. */
	if (had_node && !stat(node.s, &after) && after.st_ino == before.st_ino &&
	    dev_is_the_kernels())
		unlink(node.s);
}

static void warn_of_users(const char *name, const struct twheel_stats *stats)
{
	if (other_users(stats))
		warning("%s: removed while open in %" PRIu64 " other place%s, where it lives on without its name; \"twheel clear\" empties a wheel that is in use",
			name, other_users(stats), other_users(stats) == 1 ? "" : "s");
}

/*
 * The first dump shows that the file can be written, while the wheel can still be
 * kept. The second has what was added until the name went.
 */
static void remove_with_dump(const char *name, const char *path)
{
	struct wheel wheel = wheel_open(name, TWHEEL_READ_ONLY);
	struct recipe recipe = dump_recipe(&wheel);
	struct twheel_stats stats;

	dump_to_file(&wheel, &recipe, path);
	unpublish(name);
	stats = wheel_stats(&wheel);
	for (int step = 0; step < LINGER_STEPS && other_users(&stats); step++) {
		usleep(LINGER_STEP_US);
		stats = wheel_stats(&wheel);
	}
	dump_to_file(&wheel, &recipe, path);
	warn_of_users(name, &stats);
}

static void remove_and_warn(const char *name)
{
	struct twheel_options options = { .name = name, .flags = TWHEEL_READ_ONLY };
	struct twheel_stats stats = {};
	struct twheel *handle;

	/* A wheel that cannot be opened can still be removed. */
	if (!twheel_open(&handle, &options))
		twheel_get_stats(handle, &stats);
	unpublish(name);
	if (stats.timers)
		warning("%s: removed with %" PRIu64 " timer%s pending", name, stats.timers,
			stats.timers == 1 ? "" : "s");
	warn_of_users(name, &stats);
}

enum status command_remove(const struct request *request)
{
	if (request->file)
		remove_with_dump(request->name, request->file);
	else
		remove_and_warn(request->name);
	return STATUS_YES;
}

enum status command_clear(const struct request *request)
{
	check(request->name, twheel_clear(wheel_open(request->name, 0).handle));
	return STATUS_YES;
}

enum status command_advance(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, 0);

	if (wheel.info.settings.clock != TWHEEL_CLOCK_MANUAL)
		quit(STATUS_ERROR, "%s: only a wheel created with --clock manual can be advanced",
		     wheel.name);
	check(wheel.name, twheel_advance(wheel.handle, request->op.time_ns));
	return STATUS_YES;
}
