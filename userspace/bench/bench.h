/* SPDX-License-Identifier: MIT */
/* The benchmark: the same scripts of steps, played on each timer facility in turn. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <twheel.h>

#include "simulation.h"

#define USEC		TWHEEL_USEC
#define MSEC		TWHEEL_MSEC
#define SEC		TWHEEL_SEC
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

/* Multiplying by these scatters numbers over 64 bits, and brings them back. */
#define SCATTER		UINT64_C(0x9e3779b97f4a7c15)
#define GATHER		UINT64_C(0xf1de83e19937733d)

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
bool facility_wanted(const char *name);
void report(const char *work, size_t size, const char *name, double value, const char *unit);
const struct facility *next_facility(const struct facility *facility);
bool suits(const struct facility *facility, size_t timers, bool searches);
void open_facility(const struct facility *facility, size_t timers, int64_t only_delay);
void *allocate(size_t count, size_t size);
bool allow(int resource, size_t count);

#define for_each_facility(each) \
	for (const struct facility *(each) = NULL; ((each) = next_facility(each));)

/* trial.c */
#define EXIT_UNAVAILABLE	77

typedef double measurement(const void *arg);

bool isolated(measurement *measure, const void *arg, double *value);
bool best_isolated(measurement *measure, const void *arg, double *value);
void report_best(const char *work, size_t size, const char *name, const char *unit,
		 measurement *measure, const void *arg);
double best_when_warm(measurement *measure, const void *arg);

/* meter.c */
const char *time_unit(void);
int64_t busy_ns(void);
int64_t memory_in_use(void);
int count_syscalls(void);
void sleep_until(int64_t time);

/* files.c */
char *find_line(const char *path, const char *label);
void write_file(const char *path, const char *text);

/* scheduling.c */
void set_priority(int priority);
pid_t start_hog(int priority, int64_t start, int64_t end);
void stop_hog(pid_t hog);

/* Each measures and reports its kinds of work, as far as they are wanted. */
void run_bursts(void);
void run_workloads(void);
void run_pacing(void);
void run_latency(void);
void run_loads(void);
void run_neighbour(void);
void run_holds(void);
void run_tool(void);

static inline int64_t ns_of(struct timespec time)
{
	return time.tv_sec * SEC + time.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ ns / SEC, ns % SEC };
}

static inline int64_t round_down(int64_t time, int64_t unit)
{
	return time - time % unit;
}

static inline int64_t now_ns(void)
{
	struct timespec now;

	if (simulation.on)
		return simulation.now;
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

static inline int check_result(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, strerror(-result));
	return result;
}

/* For calls that return a negative errno. Gives any other result. */
#define must(call)	check_result(call, #call)

#endif /* BENCH_H */
