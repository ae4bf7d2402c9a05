// SPDX-License-Identifier: GPL-2.0
/* For libFuzzer: whatever the tool's parsers accept must come back the same once written out. */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "date.h"
#include "dumpfile.h"

static void try_duration(const char *text)
{
	int64_t ns, again;

	if (parse_duration(text, &ns))
		return;
	assert(ns >= 0);
	assert(!parse_duration(format_duration(ns).s, &again));
	assert(again == ns);
}

static void try_time(const char *text)
{
	int64_t ns, again;

	if (parse_time(text, &ns) || ns == TWHEEL_NEVER)
		return;
	assert(!parse_time(format_timestamp(ns).s, &again));
	assert(again == ns);
}

static void try_slots(const char *text)
{
	uint16_t slots[8], again[8];

	if (parse_slots(text, slots))
		return;
	assert(!parse_slots(format_slots(slots).s, again));
	assert(!memcmp(slots, again, sizeof(slots)));
}

static const char *read_dump(char *text, size_t size, struct dump *dump)
{
	FILE *file = fmemopen(text, size, "r");
	const char *problem;
	size_t line;

	problem = dumpfile_read(file, dump, &line);
	fclose(file);
	return problem;
}

static void write_and_read_again(const struct dump *dump)
{
	const struct timer_list *timers = &dump->timers;
	struct dump again;
	size_t size;
	char *text;
	FILE *file = open_memstream(&text, &size);

	dumpfile_write(file, dump, "");
	fclose(file);
	assert(!read_dump(text, size, &again));
	assert(again.made == dump->made);
	assert(again.timers.count == timers->count);
	for (size_t i = 0; i < timers->count; i++)
		assert(!memcmp(&timers->entries[i], &again.timers.entries[i],
			       sizeof(*timers->entries)));
	free(text);
	free(again.timers.entries);
}

static void try_dump(char *text, size_t size)
{
	struct dump dump;

	if (!read_dump(text, size, &dump))
		write_and_read_again(&dump);
	free(dump.timers.entries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(1, size + 1);

	memcpy(text, data, size);
	try_duration(text);
	try_time(text);
	try_slots(text);
	if (size)
		try_dump(text, size);
	free(text);
	return 0;
}
