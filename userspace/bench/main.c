// SPDX-License-Identifier: MIT
/*
 * twheel-bench [--counted] [--full] [--once] [WORK [FACILITY]]: print measurements as CSV.
 *
 * Both are regular expressions. The first is for a name and a size: "^reset 1000$".
 * --once takes one try instead of the best of three, for a quick figure or a profile.
 */

#include <regex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench.h"

bool counted, full, once, every_facility;
struct tally tally;
static regex_t work_filter, facility_filter;

bool wanted(const char *work, size_t size)
{
	char label[80];

	snprintf(label, sizeof(label), "%s %zu", work, size);
	return !regexec(&work_filter, label, 0, NULL, 0);
}

bool facility_wanted(const char *name)
{
	return !regexec(&facility_filter, name, 0, NULL, 0);
}

void report(const char *work, size_t size, const char *name, double value, const char *unit)
{
	printf("%s,%s,%zu,%s,%.*f,%s\n", counted ? "counted" : "native", work, size, name,
	       value < 10 ? 3 : 1, value, unit);
	fflush(stdout);
}

/* Zeroed, and touched so that no measurement pays for that. */
void *allocate(size_t count, size_t size)
{
	void *memory = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	require(memory != MAP_FAILED);
	return memory;
}

/* Raise a limit to @count, and a few to spare. */
bool allow(int resource, size_t count)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	limit.rlim_cur = count + 100;
	if (limit.rlim_max < limit.rlim_cur)
		limit.rlim_max = limit.rlim_cur;
	return !setrlimit(resource, &limit);
}

void open_facility(const struct facility *facility, size_t timers, int64_t only_delay)
{
	if (facility->open(facility->variant, timers, only_delay))
		return;
	warn("left out: %s with %zu timers", facility->name, timers);
	_exit(EXIT_UNAVAILABLE);
}

const struct facility *next_facility(const struct facility *facility)
{
	static const struct facility *const families[] = {
		twheel_ways, kernel_peers, libuv_peers, libev_peers, libevent_peers, NULL,
	};
	static size_t family;

	if (!facility)
		return families[family = 0];
	return facility[1].name ? facility + 1 : families[++family];
}

/* @searches says that timers are moved or cancelled in some order other than oldest first. */
bool suits(const struct facility *facility, size_t timers, bool searches)
{
	if (!facility_wanted(facility->name))
		return false;
	if (facility->traits & NEEDS_MODULE && access("/dev/twheel", F_OK))
		return false;
	if (facility->traits & WALKS_LIST && searches && timers > 1000)
		return false;
	if (timers > 1000000)
		return facility->traits & GROWS;
	return timers < 1000000 || !(facility->traits & KERNEL_PEER);
}

static void compile(regex_t *filter, const char *pattern)
{
	if (regcomp(filter, pattern ?: "", REG_EXTENDED | REG_ICASE | REG_NOSUB))
		errx(2, "'%s' is not a regular expression", pattern);
}

int main(int argc, char **argv)
{
	while (*++argv && **argv == '-') {
		if (!strcmp(*argv, "--counted"))
			counted = true;
		else if (!strcmp(*argv, "--full"))
			full = true;
		else if (!strcmp(*argv, "--once"))
			once = true;
		else
			errx(2, "usage: twheel-bench [--counted] [--full] [--once] [WORK [FACILITY]]");
	}
	compile(&work_filter, argv[0]);
	compile(&facility_filter, argv[0] ? argv[1] : NULL);
	every_facility = full || (argv[0] && argv[1]);

	run_bursts();
	run_workloads();
	run_pacing();
	run_latency();
	run_loads();
	run_neighbour();
	run_holds();
	run_tool();
	return 0;
}
