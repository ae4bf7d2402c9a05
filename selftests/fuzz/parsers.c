// SPDX-License-Identifier: GPL-2.0
/* For libFuzzer: whatever the tool's parsers accept must come back the same once written out. */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "dumpfile.h"
#include "text.h"

static void try_values(const char *text)
{
	uint16_t slots[8], slots_again[8];
	int64_t ns, again;

	if (!parse_duration(text, &ns))
		assert(ns >= 0 && !parse_duration(format_duration(ns).s, &again) && again == ns);
	if (!parse_wall_time(text, &ns))
		assert(!parse_wall_time(format_wall_time(ns).s, &again) && again == ns);
	if (!parse_slots(text, slots))
		assert(!parse_slots(format_slots(slots).s, slots_again) &&
		       !memcmp(slots, slots_again, sizeof(slots)));
}

static const char *read_dump(char *text, size_t size, struct timer_list *list)
{
	FILE *file = fmemopen(text, size, "r");
	const char *problem;
	size_t line;

	problem = dumpfile_read(file, list, &line);
	fclose(file);
	return problem;
}

static void try_dump(char *text, size_t size)
{
	struct timer_list list = {}, again = {};
	char *written = NULL;

	if (!read_dump(text, size, &list)) {
		FILE *file = open_memstream(&written, &size);

		dumpfile_write(file, "", &list);
		fclose(file);
		assert(!read_dump(written, size, &again) && again.count == list.count);
		assert(!list.count ||
		       !memcmp(list.entries, again.entries, list.count * sizeof(*list.entries)));
	}
	free(written);
	free(list.entries);
	free(again.entries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(1, size + 1);

	memcpy(text, data, size);
	try_values(text);
	if (size)
		try_dump(text, size);
	free(text);
	return 0;
}
