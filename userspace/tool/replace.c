// SPDX-License-Identifier: MIT

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replace.h"
#include "report.h"

[[noreturn]] static void give_up(const struct replacement *replacement)
{
	int error = errno;

	if (replacement->file)
		unlink(replacement->temporary);
	quit(STATUS_ERROR, "cannot write %s: %s; it is unchanged", replacement->path,
	     strerror(error));
}

/* As a redirection would leave them: the old file's, or what the umask allows. */
static int set_permissions(int fd, const struct stat *old)
{
	mode_t mask = umask(0);

	umask(mask);
	if (!old)
		return fchmod(fd, 0666 & ~mask);
	/* Only root can give a file away. If even the group changes, the new one gets no access. */
	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid))
		return fchmod(fd, old->st_mode & 0707);
	return fchmod(fd, old->st_mode & 0777);
}

void replace_begin(struct replacement *replacement, const char *path)
{
	struct stat old;
	bool exists = !stat(path, &old);
	sigset_t all;
	int fd;

	if (exists && !S_ISREG(old.st_mode))
		quit(STATUS_ERROR, "%s is not a regular file, so it cannot be replaced", path);
	/* Replace what a symbolic link leads to, not the link. */
	if (!realpath(path, replacement->path))
		snprintf(replacement->path, sizeof(replacement->path), "%s", path);
	strcpy(stpcpy(replacement->temporary, replacement->path), ".XXXXXX");

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &replacement->old_signals);
	fd = mkstemp(replacement->temporary);
	replacement->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!replacement->file || set_permissions(fd, exists ? &old : NULL))
		give_up(replacement);
}

/* Not dirname(): in C23, its header clashes with <string.h> on Debian 12's musl. */
static int open_parent(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		slash[1] = '\0';
	return open(slash ? path : ".", O_RDONLY);
}

void replace_finish(struct replacement *replacement)
{
	FILE *file = replacement->file;
	int directory;

	if (fflush(file) || ferror(file) || fsync(fileno(file)) || fclose(file) ||
	    rename(replacement->temporary, replacement->path))
		give_up(replacement);

	/* Until the directory is on the disk too, a crash brings the old file back. */
	directory = open_parent(replacement->temporary);
	if (directory >= 0) {
		fsync(directory);
		close(directory);
	}
	sigprocmask(SIG_SETMASK, &replacement->old_signals, NULL);
}
