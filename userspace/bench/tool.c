// SPDX-License-Identifier: MIT
/* The twheel tool, from the shell. It needs root to name a wheel, so this is for the VM. */

#include "bench.h"

#define DUMP	"/tmp/bench.dump"
#define OUTPUT	"/tmp/bench.out"

static void time_command(const char *name, const char *command, size_t timers, size_t lines)
{
	int64_t start = now_ns();
	char check[80];

	require(!system(command));
	report("tool", timers, name, (double)(now_ns() - start) / timers, time_unit());
	snprintf(check, sizeof(check), "[ $(wc -l <" OUTPUT ") = %zu ]", lines);
	require(!system(check));
}

static void run_commands(size_t timers)
{
	FILE *dump = fopen(DUMP, "w");

	require(dump);
	fputs("twheel-dump 1\n", dump);
	for (size_t i = 0; i < timers; i++)
		fprintf(dump, "%zu 2001-01-01T00:00:00.%09ldZ\n", i, lrand48() % 1000000000);
	fputs("end\n", dump);
	require(!fclose(dump) && !system("twheel create bench"));

	time_command("restore", "twheel restore bench <" DUMP " >" OUTPUT, timers, 0);
	time_command("dump", "twheel dump bench >" OUTPUT, timers, timers + 3);
	time_command("ls", "twheel ls bench >" OUTPUT, timers, timers);
	time_command("take", "twheel take bench --timeout 0 >" OUTPUT, timers, timers);
	require(!system("twheel remove bench"));
}

void run_tool(void)
{
	for (size_t timers = 1000; counted && timers <= 100000; timers *= 100)
		if (wanted("tool", timers))
			run_commands(timers);
}
