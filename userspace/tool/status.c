// SPDX-License-Identifier: MIT
/* Describing wheels. */

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tool.h"

#define NODE_PREFIX	"/dev/twheel-"

struct summary {
	struct twheel_info info;
	uint64_t pending;
};

/* The statistics would also count timers cancelled through their cells. */
static struct summary summarise(const struct request *request, struct twheel *wheel)
{
	struct twheel_entry entries[1024];
	struct summary summary = {};
	uint64_t cursor = 0;
	int count;

	check(request, twheel_get_info(wheel, &summary.info));
	while ((count = check(request, twheel_list(wheel, &cursor, entries, 1024))))
		summary.pending += count;
	return summary;
}

static void print_summary_json(const struct summary *summary)
{
	printf(",\"clock\":\"%s\",\"tick_ns\":\"%" PRId64 "\",\"timers\":%" PRIu64,
	       format_clock(summary->info.settings.clock), summary->info.settings.tick_ns,
	       summary->pending);
}

/* A wheel that the caller may not read still has its name and mode shown. */
static void list_wheel(const char *path, bool json)
{
	const char *name = path + strlen(NODE_PREFIX);
	struct request request = { .options = { .name = name, .flags = TWHEEL_READ_ONLY } };
	struct twheel *wheel;
	struct stat node;
	int err;

	err = twheel_open(&wheel, &request.options);
	if ((err && err != -EACCES) || name[strspn(name, TWHEEL_NAME_CHARS)] || stat(path, &node))
		return;
	printf(json ? "{\"name\":\"%s\",\"mode\":\"%04o\"" : "%-20s %04o", name,
	       node.st_mode & 0777);
	if (wheel) {
		struct summary summary = summarise(&request, wheel);

		if (json)
			print_summary_json(&summary);
		else
			printf("  %-9s  tick %-6s  %" PRIu64 " pending",
			       format_clock(summary.info.settings.clock),
			       format_duration(summary.info.settings.tick_ns).s, summary.pending);
	}
	puts(json ? "}" : "");
	twheel_close(wheel);
}

enum status command_list(const struct request *request)
{
	glob_t nodes = {};

	if (glob(NODE_PREFIX "*", 0, NULL, &nodes) && access("/dev/twheel", F_OK))
		check(request, -ENOENT);
	for (size_t i = 0; i < nodes.gl_pathc; i++)
		list_wheel(nodes.gl_pathv[i], request->json);
	globfree(&nodes);
	return STATUS_YES;
}

static void print_stat_json(const char *name, const struct summary *summary,
			    const struct twheel_stats *stats)
{
	const struct twheel_settings *settings = &summary->info.settings;

	printf("{\"name\":\"%s\"", name);
	print_summary_json(summary);
	printf(",\"now_ns\":\"%" PRId64 "\",\"direct_keys\":%u,\"max_timers\":%u",
	       summary->info.now, settings->direct_keys, settings->max_timers);
	printf(",\"ready\":%" PRIu64 ",\"memory\":%" PRIu64 ",\"expiries\":%" PRIu64,
	       stats->ready, stats->memory, stats->expiries);
	printf(",\"moves\":%" PRIu64 ",\"timer_runs\":%" PRIu64 ",\"levels\":[", stats->moves,
	       stats->timer_runs);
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

static void print_stat(const char *name, const struct summary *summary,
		       const struct twheel_stats *stats)
{
	const struct twheel_settings *settings = &summary->info.settings;

	printf("wheel    %s (id %" PRIu64 ")\n", name, summary->info.id);
	printf("clock    %s, reading %s\n", format_clock(settings->clock),
	       format_duration(summary->info.now).s);
	printf("tick     %s\n", format_duration(settings->tick_ns).s);
	printf("slots    %s\n", format_slots(settings->slots).s);
	printf("timers   %" PRIu64 " pending, %" PRIu64 " of them ready", summary->pending,
	       stats->ready);
	if (settings->max_timers)
		printf("; at most %u", settings->max_timers);
	printf("\nmemory   %" PRIu64 " KiB\n", stats->memory / 1024);
	printf("so far   %" PRIu64 " expiries, %" PRIu64 " moves, %" PRIu64 " hrtimer runs\n",
	       stats->expiries, stats->moves, stats->timer_runs);
	draw_levels(stats);
}

enum status command_stat(const struct request *request)
{
	struct twheel *wheel = open_wheel(request, TWHEEL_READ_ONLY);
	struct summary summary = summarise(request, wheel);
	struct twheel_stats stats;

	check(request, twheel_get_stats(wheel, &stats));
	if (request->json)
		print_stat_json(request->options.name, &summary, &stats);
	else
		print_stat(request->options.name, &summary, &stats);
	return STATUS_YES;
}
