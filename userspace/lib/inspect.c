// SPDX-License-Identifier: MIT
/* The calls that only look. */

#include "handle.h"

const char *twheel_version(void)
{
	return TWHEEL_VERSION;
}

int twheel_backend(const struct twheel *wheel)
{
	if (wheel->orphaned)
		return -ECHILD;
	return wheel->embedded ? TWHEEL_BACKEND_EMBEDDED : TWHEEL_BACKEND_KERNEL;
}

int twheel_get_info(struct twheel *wheel, struct twheel_info *info)
{
	return tw_look(wheel, info, info);
}

int twheel_get_stats(struct twheel *wheel, struct twheel_stats *stats)
{
	return tw_look(wheel, stats, stats);
}

int twheel_query(struct twheel *wheel, uint64_t key, struct twheel_entry *entry)
{
	struct twheel_entry found = { .key = key };
	int pending = tw_look(wheel, query, &found);

	if (pending > 0 && entry)
		*entry = found;
	return pending;
}

int twheel_list(struct twheel *wheel, uint64_t *cursor, struct twheel_entry *entries, size_t max)
{
	int count;

	if (!max)
		return -EINVAL;
	do {
		count = tw_look(wheel, list, cursor, entries, tw_count(max));
	} while (!count && *cursor != TWHEEL_LIST_END);
	return count;
}

/* Raise @time, a lower bound, to the tick of the earliest deadline. */
static noinline int tw_search_next(struct twheel *wheel, s64 *time)
{
	s64 tick_ns = wheel->info.settings.tick_ns, earliest = TWHEEL_NEVER;
	struct twheel_entry entries[256];
	u64 cursor = 0;
	int count;

	while ((count = twheel_list(wheel, &cursor, entries, ARRAY_SIZE(entries))) > 0)
		while (count--)
			earliest = min(earliest, entries[count].deadline);

	if (earliest == TWHEEL_NEVER)
		*time = TWHEEL_NEVER;
	else if (earliest > *time)
		*time = tw_tick_of(earliest - wheel->offset, tick_ns) * tick_ns + wheel->offset;
	return count;
}

int twheel_next_deadline(struct twheel *wheel, int64_t *time_ns)
{
	int result = tw_look(wheel, next, time_ns);

	if (!result)
		result = tw_search_next(wheel, time_ns);
	return result < 0 ? result : *time_ns != TWHEEL_NEVER;
}
