/* SPDX-License-Identifier: MIT */
/* Writing a wheel's timers out. */
#ifndef TWHEEL_DUMP_H
#define TWHEEL_DUMP_H

#include "request.h"
#include "wheel.h"

/* The command that creates a wheel again, with its settings, owner and mode. */
struct recipe {
	char s[384];
};

/* The wheel must still have its name: removing that resets the node's owner and mode. */
struct recipe dump_recipe(const struct wheel *wheel);
void dump_to_file(const struct wheel *wheel, const struct recipe *recipe, const char *path);
enum status command_dump(const struct request *request);

#endif /* TWHEEL_DUMP_H */
