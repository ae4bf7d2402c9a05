// SPDX-License-Identifier: MIT

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "date.h"
#include "node.h"
#include "report.h"
#include "status.h"
#include "wheel.h"

static void print_summary_json(const struct wheel *wheel, const struct twheel_stats *stats)
{
	printf(",\"clock\":\"%s\",\"tick_ns\":\"%" PRId64 "\",\"timers\":%" PRIu64,
	       format_clock(wheel->info.settings.clock), wheel->info.settings.tick_ns,
	       stats->timers);
}

static void print_summary(const struct wheel *wheel, const struct twheel_stats *stats)
{
	printf("  %-9s  tick %-6s  %" PRIu64 " pending", format_clock(wheel->info.settings.clock),
	       format_duration(wheel->info.settings.tick_ns).s, stats->timers);
}

/* A wheel that the caller may not read still has its name and mode shown. */
static void list_wheel(const char *path, bool json)
{
	const char *name = path + strlen(NODE_PREFIX);
	struct twheel_options options = { .name = name, .flags = TWHEEL_READ_ONLY };
	struct twheel *handle;
	struct stat node;
	int err;

	if (check_name(name) || stat(path, &node))
		return;
	err = twheel_open(&handle, &options);
	if (err && err != -EACCES && err != -EPERM)
		return;
	printf(json ? "{\"name\":\"%s\",\"mode\":\"%04o\"" : "%-20s %04o", name,
	       node.st_mode & 0777);
	if (handle) {
		struct wheel wheel = wheel_from_handle(name, handle);
		struct twheel_stats stats = wheel_stats(&wheel);

		if (json)
			print_summary_json(&wheel, &stats);
		else
			print_summary(&wheel, &stats);
	}
	puts(json ? "}" : "");
	twheel_close(handle);
}

/* Such a wheel keeps its timers, and keeps the module loaded. */
static void warn_of_deleted_nodes(void)
{
	glob_t devices = {};

	glob(SYSFS_PREFIX "*", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *name = devices.gl_pathv[i] + strlen(SYSFS_PREFIX);

		if (access(node_path(name).s, F_OK))
			warning("%s: its node has been deleted: see \"twheel stat %s\"", name,
				name);
	}
	globfree(&devices);
}

enum status command_list(const struct request *request)
{
	glob_t nodes = {};

	if (glob(NODE_PREFIX "*", 0, NULL, &nodes) && access(MAIN_NODE, F_OK))
		check_main_node(-ENOENT);
	for (size_t i = 0; i < nodes.gl_pathc; i++)
		list_wheel(nodes.gl_pathv[i], request->json);
	globfree(&nodes);
	if (dev_is_the_kernels())
		warn_of_deleted_nodes();
	return STATUS_YES;
}

static void print_stat_json(const struct wheel *wheel, const struct twheel_stats *stats)
{
	const struct twheel_settings *settings = &wheel->info.settings;

	printf("{\"name\":\"%s\"", wheel->name);
	print_summary_json(wheel, stats);
	printf(",\"now_ns\":\"%" PRId64 "\",\"direct_keys\":%u,\"max_timers\":%u",
	       wheel->info.now, settings->direct_keys, settings->max_timers);
	printf(",\"ready\":%" PRIu64 ",\"memory\":%" PRIu64 ",\"expiries\":%" PRIu64,
	       stats->ready, stats->memory, stats->expiries);
	printf(",\"moves\":%" PRIu64 ",\"timer_runs\":%" PRIu64, stats->moves, stats->timer_runs);
	printf(",\"oldest_event_ns\":\"%" PRId64 "\",\"users\":%" PRIu64 ",\"levels\":[",
	       stats->oldest_event_ns, other_users(stats));
	for (uint64_t i = 0; i < stats->level_count; i++) {
		const struct twheel_level_stats *level = &stats->levels[i];

		printf("%s{\"slot_ns\":\"%" PRId64 "\",\"slots\":%u", i ? "," : "", level->slot_ns,
		       level->slots);
		printf(",\"occupied\":%u,\"timers\":%" PRIu64 "}", level->occupied, level->timers);
	}
	puts("]}");
}

static void draw_levels(const struct twheel_stats *stats)
{
	static const char bar[] = "################################";
	const int width = sizeof(bar) - 1;

	printf("\nlevel  %-20s  %-*s  %10s\n", "one slot", width + 14, "slots in use", "timers");
	for (uint64_t i = 0; i < stats->level_count; i++) {
		const struct twheel_level_stats *level = &stats->levels[i];
		unsigned int ring = 2 * level->slots;

		printf("%5" PRIu64 "  %-20s  [%-*.*s] %5u/%-5u  %10" PRIu64 "\n", i,
		       format_duration(level->slot_ns).s, width,
		       (int)((level->occupied * width + ring - 1) / ring), bar, level->occupied,
		       ring, level->timers);
	}
}

static void print_stat(const struct wheel *wheel, const struct twheel_stats *stats)
{
	const struct twheel_settings *settings = &wheel->info.settings;
	int64_t now = wheel->info.now;

	printf("wheel    %s (id %" PRIu64 ")\n", wheel->name, wheel->info.id);
	printf("clock    %s, reading %s\n", format_clock(settings->clock),
	       wheel_is_realtime(wheel) ? format_local_time(now).s : format_duration(now).s);
	printf("tick     %s\n", format_duration(settings->tick_ns).s);
	printf("slots    %s\n", format_slots(settings->slots).s);
	printf("timers   %" PRIu64 " pending, %" PRIu64 " of them ready", stats->timers,
	       stats->ready);
	if (settings->max_timers)
		printf("; at most %u", settings->max_timers);
	printf("\nmemory   %" PRIu64 " KiB\n", stats->memory / 1024);
	printf("so far   %" PRIu64 " expiries, %" PRIu64 " moves, %" PRIu64 " hrtimer runs\n",
	       stats->expiries, stats->moves, stats->timer_runs);
	printf("users    %" PRIu64 "\n", other_users(stats));
	if (stats->oldest_event_ns > 0)
		printf("behind   %s\n", format_duration(stats->oldest_event_ns).s);
	draw_levels(stats);
}

enum status command_stat(const struct request *request)
{
	struct wheel wheel = wheel_open(request->name, TWHEEL_READ_ONLY);
	struct twheel_stats stats = wheel_stats(&wheel);

	if (request->json)
		print_stat_json(&wheel, &stats);
	else
		print_stat(&wheel, &stats);
	return STATUS_YES;
}
