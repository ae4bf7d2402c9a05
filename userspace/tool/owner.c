// SPDX-License-Identifier: MIT

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>

#include "owner.h"
#include "text.h"

#define NAME_LENGTH_MAX	32

static bool parse_id(const char *text, id_t *id)
{
	uint64_t number;

	if (parse_number(text, &number) || number >= (id_t)-1)
		return false;
	*id = number;
	return true;
}

static bool parse_user(const char *text, uid_t *uid)
{
	const struct passwd *user = getpwnam(text);

	if (user)
		*uid = user->pw_uid;
	return user || parse_id(text, uid);
}

static bool parse_group(const char *text, gid_t *gid)
{
	const struct group *group = getgrnam(text);

	if (group)
		*gid = group->gr_gid;
	return group || parse_id(text, gid);
}

const char *parse_owner(const char *text, struct owner *owner)
{
	const char *colon = strchrnul(text, ':');
	char user[256];

	snprintf(user, sizeof(user), "%.*s", (int)(colon - text), text);
	if (*text != ':' && !parse_user(user, &owner->uid))
		return "no such user";
	if (*colon && !parse_group(colon + 1, &owner->gid))
		return "no such group";
	return NULL;
}

static char *put_name(char *end, const char *name, id_t id)
{
	size_t length = strlen(name);

	if (length && length <= NAME_LENGTH_MAX && strspn(name, TWHEEL_NAME_CHARS ".") == length)
		return stpcpy(end, name);
	return put_number(end, id);
}

struct owner_text format_owner(struct owner owner)
{
	const struct passwd *user = getpwuid(owner.uid);
	const struct group *group = getgrgid(owner.gid);
	struct owner_text text = {};
	char *end = put_name(text.s, user ? user->pw_name : "", owner.uid);

	*end++ = ':';
	put_name(end, group ? group->gr_name : "", owner.gid);
	return text;
}

/* These calls report no error. Each returns the id that was in force, so ask twice. */
bool create_as(struct owner owner)
{
	setfsgid(owner.gid);
	setfsuid(owner.uid);
	return (owner.gid == (gid_t)-1 || (gid_t)setfsgid(owner.gid) == owner.gid) &&
	       (owner.uid == (uid_t)-1 || (uid_t)setfsuid(owner.uid) == owner.uid);
}
