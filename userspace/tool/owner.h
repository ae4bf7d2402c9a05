/* SPDX-License-Identifier: MIT */
/* The owner of a wheel's node, as USER[:GROUP]. */
#ifndef TWHEEL_OWNER_H
#define TWHEEL_OWNER_H

#include "request.h"

struct owner_text {
	char s[2 * 33];
};

/* Names or numbers, as chown takes them. Returns NULL, or what is wrong. */
const char *parse_owner(const char *text, struct owner *owner);
/* Safe as a word in the shell: a name that would not be is given as its number. */
struct owner_text format_owner(struct owner owner);
/* Make this the owner of what the process creates from now on. False if that is not allowed. */
bool create_as(struct owner owner);

#endif /* TWHEEL_OWNER_H */
