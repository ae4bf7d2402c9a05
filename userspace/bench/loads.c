// SPDX-License-Identifier: MIT
/*
 * The worst lateness that a real-time reader sees while its wheel or its processor is busy.
 * Every deadline is on a tick, so none of it is rounding.
 */

#include "crowd.h"
#include "reader.h"

#define READER_PRIORITY	50
#define HOG_PRIORITY	10
/* How long a hog outlasts the timers, if they are held up. It caps the lateness shown. */
#define HOG_OVERTIME	(2 * SEC)
/* Of the lowest level, by default. */
#define SLOTS		256
/* How long before it is due a crowd is postponed or cancelled. */
#define NOTICE		(200 * MSEC)

static const struct reader readers[] = {
	{ "twheel", FROM_KERNEL, BY_BLOCKING },
	{ "twheel-poll", FROM_KERNEL, BY_POLL },
	{ "twheel-io_uring", FROM_KERNEL, BY_IO_URING },
	{ "embedded", FROM_EMBEDDED, BY_BLOCKING },
	{ "timerfd", FROM_TIMERFD, BY_BLOCKING },
	{ "timerfd-poll", FROM_TIMERFD, BY_POLL },
	{ "timerfd-io_uring", FROM_TIMERFD, BY_IO_URING },
};

enum load_flag {
	EVERY_WAITING	= 0x1,	/* and not only blocking */
	NO_CONTROL	= 0x2,	/* a timerfd has nothing like it */
	BUSY		= 0x4,	/* beside an ordinary process that computes */
	CANCELLED	= 0x8,	/* and not postponed */
};

/**
 * struct load - what makes the timers late
 * @work: For the results.
 * @size: The number of timers.
 * @run: Returns the lateness.
 * @flags: Of enum load_flag.
 * @lead: Roughly how far ahead the timers are due.
 * @tick: Of the wheel.
 * @slots: On each level, or 0 for the default.
 */
struct load {
	const char *work;
	size_t size;
	int64_t (*run)(const struct load *load, const struct reader *reader, struct twheel *wheel);
	unsigned int flags;
	int64_t lead;
	int64_t tick;
	uint16_t slots;
};

/* The time that one slot of the second level covers. */
static int64_t slot_width(const struct load *load)
{
	return load->tick * (load->slots ?: SLOTS);
}

static int64_t slot_start(const struct load *load)
{
	return round_down(now_ns() + load->lead, slot_width(load));
}

/* On the last tick of a slot, so that all its cascades come before it is due. */
static struct crowd add_crowd(const struct load *load, struct twheel *wheel)
{
	struct crowd crowd = { wheel, load->size, 1, slot_start(load) - load->tick };

	crowd_add(&crowd);
	return crowd;
}

/* Of the timer that is watched: a few ticks, but not so often as to be a load itself. */
static int64_t period(const struct load *load)
{
	return 3 * load->tick > MSEC ? 3 * load->tick : MSEC;
}

/* The worst lateness of a periodic timer, from now until its deadline at @last. */
static int64_t watch_until(const struct load *load, int64_t last)
{
	int64_t periods = (last - now_ns()) / period(load) - 1;

	require(periods > 0);
	reader_start_timer(last - periods * period(load), period(load));
	return reader_follow(last);
}

/* Two timers a tick, all in one slot, which cascades while the hog computes. */
static int64_t beside_real_time(const struct load *load, const struct reader *reader,
				struct twheel *wheel)
{
	int64_t first = slot_start(load) + load->tick;
	int64_t last = first + (load->size - 1) / 2 * load->tick, worst;
	pid_t hog = start_hog(HOG_PRIORITY, first - 300 * MSEC, last + HOG_OVERTIME);

	if (reader->source == FROM_TIMERFD)
		reader_start_timer(first, load->tick);
	else
		for (size_t i = 0; i < load->size; i++)
			must(twheel_add_at(wheel, i, first + i / 2 * load->tick));
	set_priority(READER_PRIORITY);
	worst = reader_follow(last);
	stop_hog(hog);
	return worst;
}

static int64_t beside_cascades(const struct load *load, const struct reader *reader,
			       struct twheel *wheel)
{
	struct crowd crowd = add_crowd(load, wheel);
	struct twheel_stats stats;
	int64_t worst;
	pid_t hog = 0;

	/* A level holds two revolutions, so the last cascade can begin two widths ahead. */
	if (load->flags & BUSY)
		hog = start_hog(0, crowd.deadline - 2 * slot_width(load) - 10 * MSEC,
				crowd.deadline + HOG_OVERTIME);
	set_priority(READER_PRIORITY);
	worst = watch_until(load, crowd.deadline - load->tick);
	if (hog)
		stop_hog(hog);
	/* Otherwise there was no load. */
	must(twheel_get_stats(wheel, &stats));
	require(stats.moves);
	return worst;
}

/* Postpone or cancel a crowd through its cells, when it has already cascaded. */
static void withdraw(const struct load *load, const struct crowd *crowd)
{
	int64_t time = crowd->deadline - NOTICE;
	struct twheel_event event;

	/* An embedded wheel works only while someone waits on it. */
	require(now_ns() < time && !twheel_wait(crowd->wheel, &event, 1, time - now_ns()));
	if (load->flags & CANCELLED)
		crowd_cancel(crowd);
	else
		crowd_move(crowd, crowd->deadline + 30 * SEC);
}

static int64_t behind_withdrawn(const struct load *load, const struct reader *reader,
				struct twheel *wheel)
{
	struct crowd crowd = add_crowd(load, wheel);

	set_priority(READER_PRIORITY);
	withdraw(load, &crowd);
	require(now_ns() < crowd.deadline - 2 * period(load));
	return watch_until(load, crowd.deadline + 5 * period(load));
}

/* How long a wait takes that has room for many events, one to give, and a crowd to pass. */
static int64_t with_event_in_hand(const struct load *load, const struct reader *reader,
				  struct twheel *wheel)
{
	struct crowd crowd = add_crowd(load, wheel);
	struct twheel_event events[64];
	int64_t start;

	must(twheel_add_at(wheel, 0, crowd.deadline - load->tick));
	set_priority(READER_PRIORITY);
	withdraw(load, &crowd);
	sleep_until(crowd.deadline + load->tick / 10);
	start = now_ns();
	require(twheel_wait(wheel, events, COUNT(events), 0) == 1 && !events[0].key);
	return now_ns() - start;
}

static const struct load loads[] = {
	{ "late-real-time", 300, beside_real_time, EVERY_WAITING, 3 * SEC, MSEC, 0 },
	{ "late-cascade", CROWD, beside_cascades, 0, 50 * SEC, MSEC, 0 },
	{ "late-cascade-busy", CROWD, beside_cascades, BUSY, 5 * SEC, MSEC, 0 },
	{ "late-cascade-100us", CROWD, beside_cascades, 0, 5 * SEC, 100 * USEC, 0 },
	{ "late-cascade-10us", CROWD, beside_cascades, 0, 5 * SEC, 10 * USEC, 0 },
	{ "late-cascade-16-slots", CROWD, beside_cascades, 0, 5 * SEC, MSEC, 16 },
	{ "late-cascade-2-slots", CROWD, beside_cascades, 0, 5 * SEC, MSEC, 2 },
	{ "late-postponed", CROWD, behind_withdrawn, 0, 5 * SEC, MSEC, 0 },
	{ "late-cancelled", CROWD, behind_withdrawn, CANCELLED, 5 * SEC, MSEC, 0 },
	{ "late-event-in-hand", CROWD, with_event_in_hand, CANCELLED | NO_CONTROL, 5 * SEC,
	  MSEC, 0 },
};

struct trial {
	const struct load *load;
	const struct reader *reader;
};

static double measure(const void *arg)
{
	const struct trial *trial = arg;
	const struct load *load = trial->load;
	struct twheel_options options = { .tick_ns = load->tick };

	for (size_t level = 0; level < COUNT(options.slots); level++)
		options.slots[level] = load->slots;
	return (double)load->run(load, trial->reader, reader_open(trial->reader, options)) / USEC;
}

static bool takes_part(const struct load *load, const struct reader *reader)
{
	if (!facility_wanted(reader->name))
		return false;
	if (reader->source == FROM_TIMERFD && load->flags & NO_CONTROL)
		return false;
	return reader->waiting == BY_BLOCKING || load->flags & EVERY_WAITING;
}

/* These need root, and a machine with one processor to fight over. */
void run_loads(void)
{
	for (const struct load *load = loads; counted && load < loads + COUNT(loads); load++)
		for (const struct reader *each = readers; each < readers + COUNT(readers); each++)
			if (wanted(load->work, load->size) && takes_part(load, each))
				report_best(load->work, load->size, each->name, "us", measure,
					    &(struct trial){ load, each });
}
