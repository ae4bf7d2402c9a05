/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One cell, the processes that write to it, and the kernel. The end of <linux/twheel.h>
 * specifies the protocol, and README.md here says how to run this.
 *
 * Each atomic block makes at most one access to the memory that both sides share, and spin
 * tries every order of the blocks. Both sides go on for ever. A writer that is killed is one
 * that takes no more steps: the kernel never waits, and every assertion has to hold
 * wherever the writers are. Variables are zeroed after their last use, to save states.
 *
 * A configuration sets WRITERS and TICKS, and any of:
 *
 *	CLOCK	time passes, the hrtimer fires and timers expire
 *	PAGES	the cell's page is freed and made again
 *	POOL	the cell is a large key's: it passes from key to key, and lies free between
 *
 * Each FAULT_ macro plants a mistake that has to make an assertion fail.
 */

/* Times are whole ticks. Deadlines are 1 to TICKS. */
#define NEVER		(TICKS + 1)
#define min(a, b)	((a) < (b) -> (a) : (b))
#define max(a, b)	((a) > (b) -> (a) : (b))

/* Set @to to any tick from @low to @high. There has to be one. */
inline pick(to, low, high)
{
	if
	:: low <= 1 && 1 <= high -> to = 1
	:: low <= 2 && 2 <= high -> to = 2
	:: low <= 3 && 3 <= high -> to = 3
	:: low <= 4 && 4 <= high -> to = 4
	fi
}
#if NEVER > 4
#error "pick() needs more ticks"
#endif

/* ---- Shared memory ---- */

#define ARMED		1
#define OPEN		2
#define CLOSED		0
#define VACANT		(NEVER << 2 | OPEN)
#define armed_for(t)	((t) << 2 | OPEN | ARMED)
#define deadline_of(w)	((w) >> 2)
#define is_armed(w)	(((w) & ARMED) != 0)
#define is_open(w)	(((w) & OPEN) != 0)

#ifdef POOL
#define WORD_WITH_NO_TIMER	CLOSED
#else
#define WORD_WITH_NO_TIMER	VACANT
#endif

byte word = WORD_WITH_NO_TIMER;

/*
 * Stamps are only compared for equality, so they need no numbers. A new stamp is modelled
 * by marking the copies that writers hold as OUTDATED. FIRST is for a planted fault.
 */
#define OUTDATED	0
#define LATEST		1
#define FIRST		2
byte stamp = LATEST;
byte stamp_read[2];

/* The log, as the queue that ring.pml shows it to be. An entry is its IN_ORDER bit. */
#define SLOTS		2
chan entries = [SLOTS] of { bit };
byte offers = SLOTS;
byte horizon = NEVER;		/* NEVER is closed */

/* The key in the cell's node: 1, 2 or NO_KEY. */
#define NO_KEY		0
byte node_key;
/* Its page is unmapped only after the lock is dropped, so a writer may read a freed one. */
byte freed_node_key;

/* ---- The kernel's own ---- */

#define NO_TIMER	0
byte filed = NO_TIMER;		/* the tick where the wheel has the timer */
bool has_page = true;
byte now;			/* the clock, as last read */
byte alarm_time = NEVER;	/* tw_device.armed */
bool alarm_is_set;
bool run_is_queued;		/* the hrtimer has fired, or a run has left work over */

/* ---- The truth, which only assertions go by ---- */

byte clock;
byte promised = NO_TIMER;	/* the deadline of the last add, until it is cancelled or expires */
byte owner = NO_KEY;

/* ---- A writer: userspace/lib/cell.h ---- */

#define same_word	(word == old)
#define same_pair	(word == old && stamp == stamp_read[_pid])
#ifdef POOL
#define unlogged_swap_works	same_pair
#else
#define unlogged_swap_works	same_word
#endif

/* The swap has worked. It must be on the right key, and return whether that was pending. */
inline swap_in(new)
{
	assert(key == owner);
	assert(is_armed(old) == (promised != NO_TIMER));
	word = new;
	promised = (is_armed(word) -> deadline_of(word) : NO_TIMER)
}

inline finish()
{
	old = 0; key = 0; deadline = 0; stamp_read[_pid] = OUTDATED
}

/*
 * A search that races with changes can lead anywhere. So a writer may come here with any
 * key, and it goes on if that is the one that it reads.
 */
inline check_key()
{
	atomic {
		if
		:: key = node_key
		:: freed_node_key != NO_KEY -> key = freed_node_key
		fi;
		if :: key == NO_KEY -> finish(); goto start :: else fi
	}
}

/* TW_ADD_IN_ORDER sets the bit for any add, and a vacant cell always has it. */
inline append()
{
	if
	:: atomic { offers > 0 -> offers--; entries!1 }
	:: atomic { offers > 0 && old != VACANT -> offers--; entries!0 }
	:: atomic { offers == 0 -> finish(); goto start }
	fi
}

/*
 * The deadline is chosen here, among those that pass. Without IN_ORDER a real writer would
 * not log a later one, but it is harmless.
 */
inline check_horizon()
{
	if
	:: atomic { horizon != NEVER -> pick(deadline, horizon, TICKS) }
	:: atomic { horizon == NEVER -> finish(); goto start }
	fi
}

/* Going back to the start stands for a retry, a new call, or the ioctl that kernel() does. */
active [WRITERS] proctype writer()
{
	byte old, key, deadline;

start:
#ifdef FAULT_KEY_BEFORE_CELL
	check_key();
#endif
	stamp_read[_pid] = stamp;
	atomic {
		old = word;
		if :: !is_open(old) -> finish(); goto start :: else fi
	}
#if defined(POOL) && !defined(FAULT_KEY_BEFORE_CELL)
	check_key();
#endif
	if
	:: atomic {			/* cancel, or move later */
		old != VACANT ->
		if
		:: unlogged_swap_works && is_armed(old) -> swap_in(old - ARMED)
		:: unlogged_swap_works ->
			pick(deadline, deadline_of(old), TICKS);
			swap_in(armed_for(deadline))
		:: else
		fi;
		finish(); goto start
	   }
#ifdef FAULT_HORIZON_BEFORE_APPEND
	:: check_horizon(); append()
#else
	:: append(); check_horizon()	/* start, or move earlier */
#endif
	fi;
	atomic {
		if :: same_pair -> swap_in(armed_for(deadline)) :: else fi;
		finish(); goto start
	}
}

/* ---- The kernel: module/core, and tw_schedule() in module/host.c ---- */

inline outdate_stamp_of(w)
{
	stamp_read[w] = (stamp_read[w] == FIRST -> FIRST : OUTDATED)
}

inline new_stamp()
{
	outdate_stamp_of(0); outdate_stamp_of(1);
	stamp = LATEST
}

/* tw_cell_close() */
inline close_cell()
{
	seen = word; word = CLOSED
}

inline reopen_cell()
{
	word = seen; seen = 0
}

/* tw_timer_end() */
inline end_timer()
{
	filed = NO_TIMER; owner = NO_KEY; seen = 0;
#ifndef POOL
	if :: new_stamp() :: true fi;	/* the stamp is sure to change only if there was an event */
#endif
	word = WORD_WITH_NO_TIMER
}

/* A cancelled cell is filed too: it can be armed again with no new entry. */
#ifdef FAULT_CANCELLED_IGNORED
#define is_heeded	is_armed(word)
#else
#define is_heeded	true
#endif

/* tw_drain_cell() */
inline drain_cell()
{
	batch?in_order;
	if
#ifndef POOL
	:: is_heeded && filed == NO_TIMER && word != VACANT -> filed = deadline_of(word)
#endif
	:: is_heeded && filed != NO_TIMER && (deadline_of(word) < filed || in_order) ->
		filed = deadline_of(word)
	:: else
	fi;
	in_order = 0
}

/* tw_drain_stamp(), for one entry. It is dropped if there is no page. */
inline take_entry()
{
	entries?in_order;
	if
	:: has_page ->
#if defined(FAULT_STAMP_PER_BATCH)
		if :: empty(batch) -> new_stamp() :: nempty(batch) fi;
#elif !defined(FAULT_NO_STAMP)
		new_stamp();
#endif
		batch!in_order
	:: else
	fi;
	in_order = 0
}

/* tw_drain(). Writers go on appending while a batch is taken. */
inline drain()
{
	do
	:: atomic { nempty(entries) -> take_entry() }
		do
		:: atomic { nempty(entries) -> take_entry() }
		:: break
		od;
		do
		:: atomic { nempty(batch) -> drain_cell() }
		:: empty(batch) -> break
		od
	:: empty(entries) -> break
	od;
	offers = SLOTS - len(entries)
}

/* Writers go by no clock, so time need only pass just before the kernel could notice. */
inline let_time_pass()
{
#ifdef CLOCK
	if
	:: clock < TICKS -> pick(clock, clock + 1, TICKS)
	:: true
	fi;
	if
	:: alarm_is_set && alarm_time <= clock -> alarm_is_set = false; run_is_queued = true
	:: true
	fi
#else
	skip
#endif
}

/* tw_driver_update(). Nothing uses the time until the log has been drained. */
inline update()
{
	atomic {
		let_time_pass();
		now = clock;
#ifndef FAULT_DRAIN_BEFORE_CLOSE
		if :: now >= horizon || is_run -> horizon = NEVER :: else fi
#endif
	}
	drain();
#ifdef FAULT_DRAIN_BEFORE_CLOSE
	if :: now >= horizon || is_run -> horizon = NEVER :: else fi
#endif
}

#define is_behind	(filed != NO_TIMER && filed <= now)

/* tw_timer_is_due() */
inline expire()
{
	atomic { close_cell() }
	atomic {
		if
		:: !is_armed(seen) -> end_timer()
		:: is_armed(seen) && deadline_of(seen) > filed ->
			filed = deadline_of(seen); reopen_cell()
		:: else ->
			/* Never early, and never once it has been cancelled. */
			assert(promised != NO_TIMER && promised <= clock);
			promised = NO_TIMER;
			end_timer()
		fi
	}
}

/* tw_timer_visit(), from a cascade, a sweep or reclaim. A postponed cell stays open. */
inline visit()
{
	if
	:: atomic { is_armed(word) -> filed = max(filed, deadline_of(word)) }
	:: !is_armed(word) ->
		atomic { close_cell() }
		atomic { if :: is_armed(seen) -> reopen_cell() :: else -> end_timer() fi }
	fi
}

/* tw_block_build() */
inline make_page()
{
	atomic {
		has_page = true;
#ifndef POOL
		new_stamp();
#ifdef FAULT_STAMPS_RESTART
		stamp = FIRST
#endif
#endif
	}
	word = WORD_WITH_NO_TIMER
}

/*
 * tw_store_close_block() and tw_store_retire_block(). The freed page, the page of zeros
 * and the next page before it is opened all hold a closed cell, so one word does for them.
 */
inline free_page()
{
	atomic { close_cell() }
	atomic {
		if
		:: seen == WORD_WITH_NO_TIMER ->
			has_page = false; seen = 0;
#ifdef FAULT_KEY_LEFT_IN_FREED_PAGE
			freed_node_key = node_key;
#endif
			node_key = NO_KEY
		:: else -> reopen_cell()
		fi
	}
}

/* tw_add(). One whose deadline has passed is left out: it only ends the timer, like a cancel. */
inline add()
{
	if :: !has_page -> make_page() :: else fi;
	atomic { close_cell(); assert(is_armed(seen) == (promised != NO_TIMER)) }
#ifdef POOL
	if
	:: filed == NO_TIMER ->		/* tw_store_insert() */
		atomic { pick(owner, 1, 2); node_key = owner }
	:: else
	fi;
#endif
	if
	:: now < TICKS ->
#ifndef FAULT_NO_STAMP_FOR_NEW_KEY
		atomic { new_stamp() }
#endif
		atomic { pick(filed, now + 1, TICKS); promised = filed; word = armed_for(filed); seen = 0 }
	:: atomic { is_open(seen) -> reopen_cell() }	/* a condition did not hold */
	fi
}

/* tw_cancel() */
inline cancel()
{
	atomic {
		close_cell();
		assert(is_armed(seen) == (promised != NO_TIMER));
		promised = NO_TIMER; seen = 0
	}
	atomic { end_timer() }
}

/* tw_host_unlock() and tw_schedule(). Other timers may need a run at any tick to come. */
inline unlock()
{
	atomic {
		let_time_pass();
		pick(next, now + 1, NEVER);
		next = (filed != NO_TIMER -> min(filed, next) : next);
		if
		:: horizon == NEVER || next < alarm_time ->
			run_is_queued = run_is_queued || is_behind;
			if :: horizon == NEVER && !alarm_is_set -> alarm_time = NEVER :: else fi;
			if
			:: next > now && next < alarm_time -> alarm_time = next; alarm_is_set = true
			:: else
			fi;
			horizon = min(horizon, max(alarm_time, now + 1))
		:: else
		fi;
		next = 0; is_run = false
	}
}

/* One pass of the loop is one hold of the lock. */
active proctype kernel()
{
	chan batch = [SLOTS] of { bit };
	byte seen, next;
	bool in_order, is_run;

	do
	:: d_step {
		/* Never lost: the timer is filed soon enough, or will be by the next drain. */
		assert(promised == NO_TIMER || (filed != NO_TIMER && filed <= promised) ||
		       len(entries) > 0);
		/* Never late: a run is on its way, or the hrtimer will start one in time. */
		assert(promised == NO_TIMER || run_is_queued ||
		       (alarm_is_set && alarm_time <= max(promised, clock)))
	   }
	:: if
	   :: atomic { is_run = run_is_queued; run_is_queued = false }	/* a run, or a call */
	   :: run_is_queued						/* a call that gets in first */
	   fi;
	   update();
	   if
	   :: true ->			/* a run, or a reader that helps */
		do
		:: is_behind -> expire()
		:: atomic { !is_behind -> assert(promised == NO_TIMER || promised > now) }
			break
		:: is_behind -> break	/* its budget is spent */
		od
	   :: !is_run && now < TICKS -> add()
	   :: !is_run && filed != NO_TIMER -> cancel()
	   fi;
	   unlock()
	/* Reclaim neither drains nor reads the clock. Visits in a run follow a drain, too. */
	:: filed != NO_TIMER -> visit(); unlock()
#ifdef PAGES
	:: has_page && filed == NO_TIMER -> free_page(); unlock()
#endif
	od
}
