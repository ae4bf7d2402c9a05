/* SPDX-License-Identifier: MIT */
/* The benchmark: the same scripts of steps, played on each timer facility in turn. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <twheel.h>

#define USEC		TWHEEL_USEC
#define MSEC		TWHEEL_MSEC
#define SEC		TWHEEL_SEC
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

/* As a step's delay. */
#define CANCEL		(-1)
/* From a facility's left(). */
#define NOT_PENDING	(-1)

/* Start or move one of a facility's numbered timers, counting from the event loop's time. */
struct step {
	uint64_t timer;
	int64_t delay;
};

enum trait {
	NEEDS_MODULE	= 0x01,
	KERNEL_PEER	= 0x02,	/* slow to set up a million of */
	WALKS_LIST	= 0x04,	/* finds a timer by searching from the oldest */
	SMALL_KEYS	= 0x08,	/* of no use to a workload that has 64-bit keys */
	GROWS		= 0x10,	/* worth showing with ten million */
	MAIN_WAY	= 0x20,	/* shown in every order of deadlines */
	BURSTS_ONLY	= 0x40,	/* left out of the default set of counted workloads */
	PACES		= 0x80,	/* shown in pacing, which needs times finer than 1 ms */
};

/**
 * struct facility - a way to have timers. Each is opened once, in a process of its own.
 * @name: For the results.
 * @traits: Of enum trait.
 * @variant: For @open.
 * @open: Make @timers timers. @only_delay is that of every step, or 0 if they differ.
 *	Returns false if this machine does not allow it.
 * @play: Carry out steps, as an event loop would whose time is @now.
 * @collect: Call expired() for each timer that has, waiting for one if @block.
 * @left: A timer's time to run, or NOT_PENDING. NULL if @play checks every result.
 */
struct facility {
	const char *name;
	unsigned int traits;
	unsigned int variant;
	bool (*open)(unsigned int variant, size_t timers, int64_t only_delay);
	void (*play)(const struct step *step, const struct step *end, int64_t now);
	void (*collect)(bool block);
	int64_t (*left)(size_t timer);
};

/* Each ends with an empty one. */
extern const struct facility twheel_ways[], kernel_peers[], libuv_peers[], libev_peers[],
	libevent_peers[];
/* An event loop with no timers at all. */
extern const struct facility no_facility;

/* The expiries so far. If @times is set, it gets the time at which each was seen. */
extern struct tally {
	uint64_t count;
	uint64_t sum;
	int64_t *times;
} tally;

/* main.c */
extern bool counted, full, once;
/* With --full, or with FACILITY given: none is left out to save time. */
extern bool every_facility;
bool wanted(const char *work, size_t size);
void report(const char *work, size_t size, const char *name, double value, const char *unit);
const struct facility *next_facility(const struct facility *facility);
bool suits(const struct facility *facility, size_t timers, bool searches);
void open_facility(const struct facility *facility, size_t timers, int64_t only_delay);
void *allocate(size_t count, size_t size);

#define for_each_facility(each) \
	for (const struct facility *(each) = NULL; ((each) = next_facility(each));)

/* trial.c */
#define EXIT_UNAVAILABLE	77

typedef double measurement(const void *arg);

bool isolated(measurement *measure, const void *arg, double *value);
bool best_isolated(measurement *measure, const void *arg, double *value);
double best_when_warm(measurement *measure, const void *arg);

/* meter.c */
const char *time_unit(void);
int64_t busy_ns(void);
int64_t memory_in_use(void);
int count_syscalls(void);
void sleep_until(int64_t time);

/* Each measures and reports its kinds of work, as far as they are wanted. */
void run_bursts(void);
void run_workloads(void);
void run_pacing(void);
void run_latency(void);
void run_tool(void);

static inline int64_t ns_of(struct timespec time)
{
	return time.tv_sec * SEC + time.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ ns / SEC, ns % SEC };
}

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return ns_of(now);
}

static inline void expired(size_t timer)
{
	tally.count++;
	tally.sum += timer;
	if (tally.times)
		tally.times[timer] = now_ns();
}

#define require(condition) \
	((condition) ? (void)0 : errx(1, "%s:%d: %s does not hold", __FILE__, __LINE__, #condition))

#endif /* BENCH_H */
