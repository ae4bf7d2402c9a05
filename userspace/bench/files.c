// SPDX-License-Identifier: MIT
/* The kernel's small text files, in /proc and /sys. */

#include "bench.h"

/* The rest of the first line of a file that has @label, until the next call; or NULL. */
char *find_line(const char *path, const char *label)
{
	static char line[512];
	FILE *file = fopen(path, "r");
	char *found = NULL;

	if (!file)
		return NULL;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, label);
	fclose(file);
	return found ? strtok(found + strlen(label), "\n") : NULL;
}

void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	if (!file || fputs(text, file) < 0 || fclose(file))
		err(1, "%s", path);
}
