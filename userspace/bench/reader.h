/* SPDX-License-Identifier: MIT */
/* The ways to wait for a wheel's next event, and for a timerfd's as a control. */
#ifndef BENCH_READER_H
#define BENCH_READER_H

#include "bench.h"

enum source { FROM_KERNEL, FROM_EMBEDDED, FROM_TIMERFD };
enum waiting { BY_BLOCKING, BY_POLL, BY_IO_URING };

struct reader {
	const char *name;
	enum source source;
	enum waiting waiting;
};

/* One reader to a process. A timerfd's gets a kernel wheel too, so that it has the same load. */
struct twheel *reader_open(const struct reader *reader, struct twheel_options options);
/* Start a periodic timer: key 0 of the wheel, or the timerfd. */
void reader_start_timer(int64_t first, int64_t period);
/* Read events until one covers the deadline @last. Returns the worst lateness. */
int64_t reader_follow(int64_t last);

#endif /* BENCH_READER_H */
