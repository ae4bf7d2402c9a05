// SPDX-License-Identifier: MIT
/* Finding a wheel by options, descriptor or name, and letting go of it. */

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "embedded/embedded.h"
#include "fork.h"
#include "kernel.h"

#define TW_DEVICE	"/dev/twheel"

static bool tw_name_valid(const char *name)
{
	size_t length = name ? strspn(name, TWHEEL_NAME_CHARS) : 0;

	return length && length <= TWHEEL_NAME_MAX && !name[length];
}

/* Check the options, and take from them the settings, with their zeros left in. */
static int tw_read_options(const struct twheel_options *options, struct twheel_settings *settings)
{
	static const struct twheel_options defaults;
	struct twheel_settings complete;

	if (options->backend > TWHEEL_BACKEND_AUTO ||
	    memcmp(options->reserved, defaults.reserved, sizeof(options->reserved)))
		return -EINVAL;
	if (options->name ?
	    !tw_name_valid(options->name) || options->backend == TWHEEL_BACKEND_EMBEDDED :
	    options->flags & TWHEEL_READ_ONLY)
		return -EINVAL;

	*settings = (struct twheel_settings){
		.tick_ns = options->tick_ns,
		.start_ns = options->start_ns,
		.clock = options->clock,
		.flags = options->flags & ~TWHEEL_READ_ONLY,
		.direct_keys = options->direct_keys,
		.max_timers = options->max_timers,
	};
	memcpy(settings->slots, options->slots, sizeof(settings->slots));
	complete = *settings;
	return tw_settings_complete(&complete);
}

static bool tw_settings_agree(const struct twheel_settings *asked,
			      const struct twheel_settings *has)
{
	return (!asked->tick_ns || asked->tick_ns == has->tick_ns) &&
	       (!asked->start_ns || asked->start_ns == has->start_ns) &&
	       (!asked->clock || asked->clock == has->clock) &&
	       (!asked->direct_keys || asked->direct_keys == has->direct_keys) &&
	       (!asked->max_timers || asked->max_timers == has->max_timers) &&
	       (!asked->slots[0] || !memcmp(asked->slots, has->slots, sizeof(has->slots))) &&
	       !(asked->flags & ~has->flags);
}

static struct twheel *tw_handle_new(void)
{
	struct twheel *wheel = calloc(1, sizeof(*wheel));

	if (wheel) {
		wheel->fd = -1;
		INIT_LIST_HEAD(&wheel->link);
	}
	return wheel;
}

/* Finish a handle whose wheel has its settings, or after @err close it. */
static int tw_handle_finish(struct twheel **result, struct twheel *wheel, int err)
{
	if (!err) {
		wheel->offset = wheel->info.time_offset;
		wheel->clock = tw_clock_id(wheel->info.settings.clock);
		wheel->cell_keys = wheel->cells ? wheel->info.settings.direct_keys : 0;
		err = tw_fork_watch(wheel);
	}
	if (err)
		twheel_close(wheel);
	else
		*result = wheel;
	return err;
}

static int tw_open_node(const char *name, int access)
{
	char path[sizeof(TW_DEVICE "-") + TWHEEL_NAME_MAX];

	snprintf(path, sizeof(path), TW_DEVICE "-%s", name);
	return open(path, access | O_CLOEXEC);
}

static int tw_open_named(struct twheel *wheel, const struct twheel_options *options,
			 const struct twheel_settings *settings)
{
	int access = options->flags & TWHEEL_READ_ONLY ? O_RDONLY : O_RDWR;
	int fd = tw_open_node(options->name, access), err;

	if (fd < 0)
		return -errno;
	err = tw_kernel_open(wheel, fd, settings);
	if (err)
		return err;
	return tw_settings_agree(settings, &wheel->info.settings) ? 0 : -EINVAL;
}

static int tw_open_new(struct twheel *wheel, u32 backend, struct twheel_settings *settings)
{
	if (backend != TWHEEL_BACKEND_EMBEDDED) {
		int fd = open(TW_DEVICE, O_RDWR | O_CLOEXEC);

		if (fd >= 0)
			return tw_kernel_open(wheel, fd, settings);
		if (backend != TWHEEL_BACKEND_AUTO || errno != ENOENT)
			return -errno;
	}
	return tw_embedded_open(wheel, settings);
}

int twheel_open(struct twheel **wheel, const struct twheel_options *options)
{
	static const struct twheel_options defaults;
	struct twheel_settings settings;
	int cancel_state, err;
	struct twheel *new;

	*wheel = NULL;
	options = options ?: &defaults;
	err = tw_read_options(options, &settings);
	if (err)
		return err;
	new = tw_handle_new();
	if (!new)
		return -ENOMEM;
	/* open() and getrandom() are cancellation points, and the handle would leak. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	err = options->name ? tw_open_named(new, options, &settings) :
			      tw_open_new(new, options->backend, &settings);
	pthread_setcancelstate(cancel_state, NULL);
	return tw_handle_finish(wheel, new, err);
}

int twheel_attach(struct twheel **wheel, int fd)
{
	static const struct twheel_settings defaults;
	struct twheel *new = tw_handle_new();

	*wheel = NULL;
	if (!new)
		return -ENOMEM;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return tw_handle_finish(wheel, new, fd < 0 ? -errno : tw_kernel_open(new, fd, &defaults));
}

void twheel_close(struct twheel *wheel)
{
	int cancel_state;

	if (!wheel)
		return;
	/* close() is a cancellation point, and the handle would leak. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	tw_fork_forget(wheel);
	if (wheel->backend)
		wheel->backend->close(wheel);
	free(wheel);
	pthread_setcancelstate(cancel_state, NULL);
}

const char *twheel_open_error(int error)
{
	switch (-error) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "no such device node: run \"sudo modprobe twheel\", or create the wheel";
	case EACCES:
		return "permission denied: check the mode of the node with \"ls -l /dev/twheel*\"";
	case EPERM:
		return "not permitted: the device policy of this service or container forbids it";
	case EMFILE:
		return "too many files or wheels: see ulimit -n and the module's max_user_wheels";
	case EDQUOT:
		return "at a cap on memory: see the module's max_user_mb and max_total_mb";
	case EINVAL:
		return "an option is out of range, or disagrees with the named wheel";
	case EOPNOTSUPP:
		return "the loaded module is too old for this: upgrade it, and reload it";
	default:
		return strerror(-error);
	}
}

static int tw_name_args(struct twheel_name_args *args, const char *name, u32 mode)
{
	if (!tw_name_valid(name))
		return -EINVAL;
	*args = (struct twheel_name_args){ .mode = mode };
	memcpy(args->name, name, strlen(name));
	return 0;
}

int twheel_publish(struct twheel *wheel, const char *name, unsigned int mode)
{
	struct twheel_name_args args;
	int err = tw_name_args(&args, name, mode);

	return err ?: tw_change(wheel, publish, &args);
}

int twheel_unpublish(const char *name)
{
	struct twheel_name_args args;
	int err = tw_name_args(&args, name, 0), fd;

	if (err)
		return err;
	fd = open(TW_DEVICE, O_RDONLY | O_CLOEXEC);
	/* That makes a wheel, which a user at a cap may not. The named one costs nothing. */
	if (fd < 0 && (errno == EMFILE || errno == EDQUOT))
		fd = tw_open_node(name, O_RDONLY);
	if (fd < 0)
		return -errno;
	err = tw_kernel_unpublish(fd, &args);
	close(fd);
	return err;
}
