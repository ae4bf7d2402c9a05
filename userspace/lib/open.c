// SPDX-License-Identifier: MIT
/* Finding a wheel by options, descriptor or name, and letting go of it. */

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/settings.h"
#include "handle.h"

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

/* Cells only save time, so a handle that cannot have them goes without. */
static void tw_map_cells(struct twheel *wheel)
{
	const struct twheel_info *info = &wheel->info;
	struct twheel_cell *cells;

	if (info->cell_format != TWHEEL_CELL_FORMAT)
		return;
	cells = wheel->embedded ? tw_embedded_cells(wheel->embedded) :
		mmap(NULL, info->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, wheel->fd, 0);
	if (cells == MAP_FAILED)
		return;

	wheel->cells = cells;
	wheel->add_keys = info->settings.direct_keys;
	wheel->cancel_keys = info->settings.max_timers ? 0 : wheel->add_keys;
	if (info->settings.clock == TWHEEL_CLOCK_MANUAL)
		wheel->manual_now = &cells[info->map_size / sizeof(*cells) - 1].visit;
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
	err = err ?: tw_call(wheel, TWHEEL_IOC_INFO, &wheel->info);
	if (!err) {
		wheel->offset = wheel->info.time_offset;
		wheel->clock = tw_clock_id(wheel->info.settings.clock);
		wheel->unshared = wheel->embedded;
		tw_map_cells(wheel);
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

	wheel->fd = tw_open_node(options->name, access);
	if (wheel->fd < 0)
		return -errno;
	return tw_call(wheel, TWHEEL_IOC_INFO, &wheel->info) ?:
	       tw_settings_agree(settings, &wheel->info.settings) ? 0 : -EINVAL;
}

static int tw_open_new(struct twheel *wheel, u32 backend, struct twheel_settings *settings)
{
	if (backend != TWHEEL_BACKEND_EMBEDDED) {
		wheel->fd = open(TW_DEVICE, O_RDWR | O_CLOEXEC);
		if (wheel->fd >= 0)
			return tw_call(wheel, TWHEEL_IOC_SETUP, settings);
		if (backend != TWHEEL_BACKEND_AUTO || errno != ENOENT)
			return -errno;
	}
	return tw_embedded_open(&wheel->embedded, settings);
}

int twheel_open(struct twheel **wheel, const struct twheel_options *options)
{
	static const struct twheel_options defaults;
	struct twheel_settings settings;
	struct twheel *new;
	int err;

	*wheel = NULL;
	options = options ?: &defaults;
	err = tw_read_options(options, &settings);
	if (err)
		return err;
	new = tw_handle_new();
	if (!new)
		return -ENOMEM;
	err = options->name ? tw_open_named(new, options, &settings) :
			      tw_open_new(new, options->backend, &settings);
	return tw_handle_finish(wheel, new, err);
}

int twheel_attach(struct twheel **wheel, int fd)
{
	struct twheel_settings defaults = {};
	struct twheel *new = tw_handle_new();
	int err;

	*wheel = NULL;
	if (!new)
		return -ENOMEM;
	new->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	err = new->fd < 0 ? -errno : tw_call(new, TWHEEL_IOC_INFO, &new->info);
	/* The handle keeps a copy of the settings, so they must not change after this. */
	if (!err && !(new->info.flags & TWHEEL_INFO_FIXED))
		err = tw_call(new, TWHEEL_IOC_SETUP, &defaults);
	return tw_handle_finish(wheel, new, err == -EBUSY ? 0 : err);
}

void twheel_close(struct twheel *wheel)
{
	if (!wheel)
		return;
	tw_fork_forget(wheel);
	if (wheel->embedded)
		tw_embedded_close(wheel->embedded);
	else if (wheel->cells)
		munmap(wheel->cells, wheel->info.map_size);
	if (wheel->fd >= 0)
		close(wheel->fd);
	free(wheel);
}

const char *twheel_open_error(int error)
{
	switch (-error) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "no such device node: run \"sudo modprobe twheel\", or create the wheel";
	case EACCES:
	case EPERM:
		return "permission denied: check the mode of the node with \"ls -l /dev/twheel*\"";
	case EMFILE:
		return "too many files or wheels: see ulimit -n and the module's max_user_wheels";
	case EDQUOT:
		return "this user is at the cap on memory: see the module's max_user_mb";
	case EINVAL:
		return "an option is out of range, or disagrees with the named wheel";
	default:
		return strerror(-error);
	}
}

static int tw_name_call(const struct twheel *wheel, unsigned int cmd, const char *name, u32 mode)
{
	struct twheel_name_args args = { .mode = mode };

	if (!tw_name_valid(name))
		return -EINVAL;
	memcpy(args.name, name, strlen(name));
	return tw_call(wheel, cmd, &args);
}

int twheel_publish(struct twheel *wheel, const char *name, unsigned int mode)
{
	return tw_name_call(wheel, TWHEEL_IOC_PUBLISH, name, mode);
}

int twheel_unpublish(const char *name)
{
	struct twheel any = { .fd = open(TW_DEVICE, O_RDONLY | O_CLOEXEC) };
	int err;

	/* That makes a wheel, which a user at a cap may not. The named one costs nothing. */
	if (any.fd < 0 && (errno == EMFILE || errno == EDQUOT) && tw_name_valid(name))
		any.fd = tw_open_node(name, O_RDONLY);
	if (any.fd < 0)
		return -errno;
	err = tw_name_call(&any, TWHEEL_IOC_UNPUBLISH, name, 0);
	close(any.fd);
	return err;
}
