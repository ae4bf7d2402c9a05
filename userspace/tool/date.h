/* SPDX-License-Identifier: MIT */
/* Wall times, as nanoseconds since 1970 and as text. The conventions are those of text.h. */
#ifndef TWHEEL_DATE_H
#define TWHEEL_DATE_H

#include <time.h>

#include "text.h"

int64_t read_clock(clockid_t clock);

/* RFC 3339, or "never". This one moves @text past the time, and lets more follow. */
const char *scan_timestamp(const char **text, int64_t *ns);
/* RFC 3339, a local time, or @SECONDS. The message lasts until the next call. */
const char *parse_time(const char *text, int64_t *ns);

char *put_timestamp(char *end, int64_t ns);
struct text format_timestamp(int64_t ns);
/* For people: in the local zone, to the second. */
struct text format_local_time(int64_t ns);

#endif /* TWHEEL_DATE_H */
