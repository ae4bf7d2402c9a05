// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "date.h"
#include "dumpfile.h"

#define MAGIC		"twheel-dump"
#define BYTE_ORDER_MARK	"\ufeff"
#define LINE_MAX_BYTES	4096

struct reader {
	struct dump *dump;
	/* Zero until the first line has been read. */
	int version;
	bool ended;
};

static void write_timer(FILE *file, const struct twheel_entry *entry)
{
	char line[3 * sizeof(struct text)], *end = put_number(line, entry->key);

	*end++ = ' ';
	end = put_timestamp(end, entry->deadline);
	if (entry->period_ns) {
		end = stpcpy(end, entry->flags & TWHEEL_ENTRY_LEASE ? " lease " : " every ");
		end = put_duration(end, entry->period_ns);
	}
	*end++ = '\n';
	fwrite(line, 1, end - line, file);
}

void dumpfile_write(FILE *file, const struct dump *dump, const char *comment)
{
	fprintf(file, MAGIC " 2 made %s\n# %s\n", format_timestamp(dump->made).s, comment);
	for (size_t i = 0; i < dump->timers.count; i++)
		write_timer(file, &dump->timers.entries[i]);
	fputs("end\n", file);
}

/* Cut the next word off @rest. It is empty if there is none. */
static const char *next_word(char **rest)
{
	char *word = *rest + (skip_space(*rest) - *rest), *end = word;

	while (*end && !is_space(*end))
		end++;
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static const char *next_time(char **rest, int64_t *ns)
{
	const char *end = *rest;
	const char *problem = scan_timestamp(&end, ns);

	*rest += end - *rest;
	return problem;
}

static const char *read_header(struct reader *reader, const char *magic, char *rest)
{
	const char *version = next_word(&rest), *problem = NULL;

	if (strcasecmp(magic, MAGIC))
		return "not a dump: it should begin with \"" MAGIC "\" and a version";
	if (strcmp(version, "1") && strcmp(version, "2"))
		return "unknown dump version: use the twheel that wrote it, or a later one";
	reader->version = *version - '0';
	if (reader->version == 2) {
		if (strcasecmp(next_word(&rest), "made"))
			return "expected \"made\" and a time after the version";
		problem = next_time(&rest, &reader->dump->made);
	}
	if (!problem && *next_word(&rest))
		return "there is more on the line than this version of the format has";
	return problem;
}

static const char *read_repeat(const struct reader *reader, char *rest, struct twheel_entry *entry)
{
	const char *kind = next_word(&rest);

	if (!*kind)
		return NULL;
	if (!strcasecmp(kind, "lease"))
		entry->flags = TWHEEL_ENTRY_LEASE;
	else if (strcasecmp(kind, "every"))
		return "expected \"every\", \"lease\" or nothing after the time";
	/* Version 1 defines M as minutes. */
	if (reader->version == 1)
		for (char *c = rest; *c; c++)
			*c = tolower((unsigned char)*c);
	return parse_period(rest, &entry->period_ns);
}

static const char *read_timer(struct reader *reader, const char *key, char *rest)
{
	struct twheel_entry *entry = timer_list_reserve(&reader->dump->timers, 1);
	const char *problem;

	if (!entry)
		return strerror(ENOMEM);
	*entry = (struct twheel_entry){};
	reader->dump->timers.count++;
	problem = parse_number(key, &entry->key);
	if (!problem)
		problem = next_time(&rest, &entry->deadline);
	if (!problem)
		problem = read_repeat(reader, rest, entry);
	return problem;
}

static const char *read_line(struct reader *reader, char *rest)
{
	const char *word;

	*strchrnul(rest, '#') = '\0';
	word = next_word(&rest);
	if (!*word)
		return NULL;
	if (!reader->version)
		return read_header(reader, word, rest);
	if (reader->ended)
		return "there is more after \"end\"";
	if (strcasecmp(word, "end") || *skip_space(rest))
		return read_timer(reader, word, rest);
	reader->ended = true;
	return NULL;
}

static const char *check_line_end(const char *line, FILE *file)
{
	if (*skip_space(strchrnul(line, '\r')))
		return "a line ends with a bare CR: convert the file with tr '\\r' '\\n'";
	if (!strchr(line, '\n') && !feof(file))
		return "not a line of text: it has a NUL (UTF-16?) or over 4096 bytes";
	return NULL;
}

const char *dumpfile_read(FILE *file, struct dump *dump, size_t *line_number)
{
	struct reader reader = { .dump = dump };
	char line[LINE_MAX_BYTES + 1];

	*dump = (struct dump){ .made = DUMP_UNDATED };
	for (*line_number = 1; fgets(line, sizeof(line), file); ++*line_number) {
		const char *problem = check_line_end(line, file);
		char *rest = line;

		if (*line_number == 1 && !strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			rest += strlen(BYTE_ORDER_MARK);
		if (!problem)
			problem = read_line(&reader, rest);
		if (problem)
			return problem;
	}
	if (ferror(file))
		return strerror(errno);
	if (!reader.version)
		return "the dump is empty";
	return reader.ended ? NULL : "the dump is cut short: its last line should be \"end\"";
}
