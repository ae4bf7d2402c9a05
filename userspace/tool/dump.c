// SPDX-License-Identifier: MIT

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "date.h"
#include "dump.h"
#include "dumpfile.h"
#include "owner.h"
#include "replace.h"
#include "report.h"

struct recipe dump_recipe(const struct wheel *wheel)
{
	const struct twheel_settings *settings = &wheel->info.settings;
	struct recipe recipe;
	char *end = recipe.s;
	struct stat node;

	if (fstat(twheel_fd(wheel->handle), &node))
		quit(STATUS_ERROR, "%s: cannot read its owner and mode: %m", wheel->name);
	end += sprintf(end, "twheel create %s --tick %s --clock %s --slots %s --direct-keys %u",
		       wheel->name, format_duration(settings->tick_ns).s,
		       format_clock(settings->clock), format_slots(settings->slots).s,
		       settings->direct_keys);
	if (settings->max_timers)
		end += sprintf(end, " --max-timers %u", settings->max_timers);
	if (settings->flags & TWHEEL_NO_CELLS)
		end = stpcpy(end, " --no-cells");
	if (node.st_mode & 0777)
		end += sprintf(end, " --mode %03o", node.st_mode & 0777);
	sprintf(end, " --owner %s", format_owner((struct owner){ node.st_uid, node.st_gid }).s);
	return recipe;
}

static struct dump collect(const struct wheel *wheel)
{
	struct dump dump = { .made = read_clock(CLOCK_REALTIME), .timers = wheel_timers(wheel) };

	timer_list_shift(&dump.timers, wheel_wall_offset(wheel));
	return dump;
}

void dump_to_file(const struct wheel *wheel, const struct recipe *recipe, const char *path)
{
	struct dump dump = collect(wheel);
	struct replacement replacement;

	replace_begin(&replacement, path);
	dumpfile_write(replacement.file, &dump, recipe->s);
	replace_finish(&replacement);
	free(dump.timers.entries);
}

enum status command_dump(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, TWHEEL_READ_ONLY);
	struct recipe recipe = dump_recipe(&wheel);

	if (request->file) {
		dump_to_file(&wheel, &recipe, request->file);
	} else {
		struct dump dump = collect(&wheel);

		dumpfile_write(stdout, &dump, recipe.s);
	}
	return STATUS_YES;
}
