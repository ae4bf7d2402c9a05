// SPDX-License-Identifier: MIT

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "date.h"
#include "dumpfile.h"

#define MAGIC		"twheel-dump"
#define BYTE_ORDER_MARK	"\ufeff"
#define LINE_MAX_BYTES	4096

/* Room for @more entries after the last, or NULL. */
struct twheel_entry *timer_list_reserve(struct timer_list *list, size_t more)
{
	if (list->room - list->count < more) {
		size_t room = 2 * list->room + more;
		void *entries = reallocarray(list->entries, room, sizeof(*list->entries));

		if (!entries)
			return NULL;
		list->entries = entries;
		list->room = room;
	}
	return &list->entries[list->count];
}

void dumpfile_write(FILE *file, const char *comment, const struct timer_list *list)
{
	fprintf(file, MAGIC " 1\n# %s\n", comment);
	for (size_t i = 0; i < list->count; i++) {
		const struct twheel_entry *entry = &list->entries[i];

		fprintf(file, "%" PRIu64 " %s", entry->key, format_timestamp(entry->deadline).s);
		if (entry->period_ns)
			fprintf(file, " %s %s",
				entry->flags & TWHEEL_ENTRY_LEASE ? "lease" : "every",
				format_duration(entry->period_ns).s);
		fputc('\n', file);
	}
	fputs("end\n", file);
}

/* Cut the next word off @rest. It is empty if there is none. */
static const char *next_word(char **rest)
{
	*rest += strspn(*rest, TEXT_SPACE);
	return strtok_r(*rest, TEXT_SPACE, rest) ?: "";
}

static const char *read_header(const char *magic, char *rest)
{
	if (strcasecmp(magic, MAGIC))
		return "not a dump: it should begin with \"" MAGIC " 1\"";
	if (strcmp(next_word(&rest), "1") || *next_word(&rest))
		return "unknown dump version: use the twheel that wrote it, or a later one";
	return NULL;
}

static const char *read_timer(const char *key, char *rest, struct timer_list *list)
{
	struct twheel_entry *entry = timer_list_reserve(list, 1);
	const char *problem, *kind, *time = rest;

	if (!entry)
		return strerror(ENOMEM);
	*entry = (struct twheel_entry){};
	list->count++;
	problem = parse_number(key, &entry->key) ?: scan_timestamp(&time, &entry->deadline);
	rest += time - rest;
	kind = next_word(&rest);
	if (problem || !*kind)
		return problem;
	if (!strcasecmp(kind, "lease"))
		entry->flags = TWHEEL_ENTRY_LEASE;
	else if (strcasecmp(kind, "every"))
		return "expected \"every\", \"lease\" or nothing after the time";
	return parse_period(rest, &entry->period_ns);
}

/* Returns NULL, or what is wrong at @line_number. The caller frees the list either way. */
const char *dumpfile_read(FILE *file, struct timer_list *list, size_t *line_number)
{
	bool begun = false, ended = false;
	char line[LINE_MAX_BYTES + 1];

	for (*line_number = 1; fgets(line, sizeof(line), file); ++*line_number) {
		const char *word, *problem = NULL;
		char *rest = line;

		if (!strchr(line, '\n') && !feof(file))
			return "not a line of text: it has a NUL (UTF-16?) or over 4096 bytes";
		if (*line_number == 1 && !strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			rest += strlen(BYTE_ORDER_MARK);
		*strchrnul(rest, '#') = '\0';
		word = next_word(&rest);
		if (!*word)
			continue;

		if (!begun)
			problem = read_header(word, rest);
		else if (ended)
			problem = "there is more after \"end\"";
		else if (!strcasecmp(word, "end") && !*next_word(&rest))
			ended = true;
		else
			problem = read_timer(word, rest, list);
		if (problem)
			return problem;
		begun = true;
	}
	if (ferror(file))
		return strerror(errno);
	if (!begun)
		return "the input is empty";
	return ended ? NULL : "the dump is cut short: its last line should be \"end\"";
}
