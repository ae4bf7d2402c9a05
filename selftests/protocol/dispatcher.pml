/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One callback timer, two threads that start and cancel it, the thread that dispatches it,
 * and its cell. userspace/lib/dispatcher/state.h has the design, and README.md here says how
 * to run this.
 *
 * Each atomic block makes at most one access to the cell, the log, fetching or the timer's
 * state that could race with another, and spin tries every order of the blocks. All threads
 * go on for ever. Variables are zeroed after their last use, to save states.
 *
 * A configuration sets CALLERS, and may set:
 *
 *	CLOSES	a cell with no timer is closed, as for a large key or under max_timers
 *
 * Each FAULT_ macro plants a mistake that has to make an assertion fail.
 */

#if CALLERS > 2
#error "new_stamp() needs more threads"
#endif

/* ---- Shared without a lock ---- */

/* All deadlines are the same, so that the word comes back to an old value as often as it can. */
#define CLOSED		0
#define VACANT		1
#define CANCELLED	2
#define ARMED		3

#ifdef CLOSES
#define WORD_WITH_NO_TIMER	CLOSED
#else
#define WORD_WITH_NO_TIMER	VACANT
#endif

byte word = WORD_WITH_NO_TIMER;

/* As in cell.pml, a new stamp is modelled by marking the copies that threads hold. */
bool stamp_is_latest[3];
bool logged;			/* the log has entries for the cell */

#define ONE_SHOT	0
#define PERIODIC	1
#define UNSTARTED	2
#define NEEDS_LOCK	4
#define period_of(s)	((s) & 3)
byte state = UNSTARTED;
bool fetching;

/* ---- Under the dispatcher's lock ---- */

#define NO_LIST		0
#define DUE_LIST	1
#define UNARMED_LIST	2
bool locked;
byte link = NO_LIST;
bool unarmed;
bool running;
byte cancellers;
byte waiting;			/* a bit for each canceller whose call has not ended */

/* The holder's local variables. */
#define NOTHING		0
#define START		1
#define CANCEL		2
#define REARM		3
byte doing = NOTHING;
byte new_period;
bool result;

/* ---- Under the engine's lock ---- */

#define NO_TIMER	0
#define FILED		1
#define READY		2
bool engine_locked;
byte tag = NO_TIMER;
byte closed_word;

/* ---- The truth, which only assertions go by ---- */

bool pending;			/* a call is owed, and has not begun */
byte last_period;		/* that of the last start */
bool was_pending;		/* when the lock holder's start or cancel took effect */

#ifdef FAULT_CANCEL_WITHOUT_SWAP
/* Such a cancel has no one point. It is right if the timer was idle at any moment of it. */
bool was_idle[2];
#define is_idle		(!pending && !running)
#define note_idle()	was_idle[0] = was_idle[0] || is_idle; was_idle[1] = was_idle[1] || is_idle
#else
#define note_idle()	skip
#endif

/* The linearization point of what the lock's holder is doing. A rearm has none. */
inline take_effect()
{
	if
	:: doing == START -> was_pending = pending; pending = true; last_period = new_period
	:: doing == CANCEL -> was_pending = pending; pending = false; last_period = 0
	:: else
	fi;
	note_idle()
}

/* ---- The engine: module/core ---- */

inline new_stamp()
{
	stamp_is_latest[0] = false; stamp_is_latest[1] = false; stamp_is_latest[2] = false
}

/* tw_cancel() does not look at the cell if the drain has left the key with no timer. */
inline drained(cancelling)
{
	if :: cancelling && tag == NO_TIMER -> take_effect() :: else fi
}

/* tw_driver_enter(), with tw_drain_stamp() and tw_drain_cell() */
inline enter(cancelling)
{
	if
	:: d_step { !engine_locked && !logged -> engine_locked = true; drained(cancelling) }
	:: d_step { !engine_locked && logged -> engine_locked = true; logged = false }
		d_step { new_stamp() }
		d_step {
			if :: tag == NO_TIMER && word >= CANCELLED -> tag = FILED :: else fi;
			drained(cancelling)
		}
	fi
}

/* tw_store_vacate(). Unless an event was taken, the store's stamp may be the cell's own. */
inline vacate(for_event)
{
#ifndef CLOSES
	if
	:: d_step { new_stamp() }
#ifdef FAULT_NO_STAMP_ON_EVENT
	:: true
#else
	:: !for_event
#endif
	fi;
#endif
	d_step { tag = NO_TIMER; word = WORD_WITH_NO_TIMER; engine_locked = false }
}

/* tw_timer_withdraw() */
inline engine_withdraw()
{
	d_step { result = (word == ARMED || tag == READY); word = CLOSED; take_effect() }
}

/* tw_add() */
inline engine_add()
{
	enter(false);
	engine_withdraw();
	d_step { new_stamp() }
	if
	:: d_step { tag = FILED; word = ARMED; engine_locked = false }
	:: d_step { tag = READY; engine_locked = false }	/* it is overdue */
	fi
}

/* tw_cancel() */
inline engine_cancel()
{
	enter(true);
	if
	:: d_step { tag == NO_TIMER -> engine_locked = false }
	:: tag != NO_TIMER -> engine_withdraw(); vacate(false)
	fi
}

/* ---- A cell: userspace/lib/cell.h ---- */

#define same_pair	(word == old && stamp_is_latest[_pid])

inline forget_cell()
{
	old = 0; stamp_is_latest[_pid] = false
}

/* tw_cell_load() */
inline see_cell()
{
	stamp_is_latest[_pid] = true;
	old = word
}

/* Only a vacant cell has to be logged. Any other is, for an earlier deadline or for order. */
inline log_cell()
{
	if
	:: logged = true
	:: old != VACANT
	fi
}

/* tw_add_as() or twheel_submit(). A full log or a near deadline can send any add to the engine. */
inline wheel_add()
{
	do
	:: see_cell();
		if
		:: d_step { old == CLOSED -> forget_cell() }
		:: old != CLOSED ->
			log_cell();
			if
			:: atomic {
				same_pair ->
				result = (old == ARMED); word = ARMED; take_effect();
				forget_cell(); break
			   }
			:: d_step { forget_cell() }
			fi
		fi
	:: engine_add(); break
	od
}

/* twheel_cancel(). A small key's swap is of the word alone, and is tried until it works. */
inline wheel_cancel()
{
	if
	:: d_step { word == ARMED -> result = true; word = CANCELLED; take_effect() }
	:: d_step { word == VACANT || word == CANCELLED -> take_effect() }
	:: engine_cancel()
	fi
}

/* ---- With the dispatcher's lock: start.c and callback.c ---- */

/* tw_callback_unlink(), after which the result of a start or a cancel is known. */
inline unlink()
{
	result = result || link != NO_LIST;
	link = NO_LIST; unarmed = false;
	assert(result == was_pending);
	result = false; was_pending = false; doing = NOTHING; new_period = 0
}

/* tw_callback_put() */
inline put_and_unlock()
{
	if
	:: cancellers == 0 && !running && link == NO_LIST -> state = period_of(state)
	:: else
	fi;
	locked = false
}

#ifdef FAULT_NO_STAMP_FOR_NEW_PERIOD
#define may_use_cell	true
#else
#define may_use_cell	(period_of(state) == UNSTARTED || period_of(state) == new_period)
#endif

/* tw_start_locked() */
inline start_locked()
{
	atomic {
		!locked -> locked = true; doing = START;
		if :: new_period = ONE_SHOT :: new_period = PERIODIC fi;
		state = state | NEEDS_LOCK
	}
	if
	:: may_use_cell -> wheel_add()
	:: else -> engine_add()
	fi;
	atomic { state = new_period | NEEDS_LOCK; unlink() }
	d_step { put_and_unlock() }
}

/* tw_callback_withdraw() */
inline withdraw()
{
	wheel_cancel();
	d_step { unlink() }
}

/*
 * A cancel that need not wait, or tw_callback_withdraw_nowait(). The second may find the
 * callback running, and then says so.
 */
inline cancel_locked()
{
	d_step { !locked -> locked = true; doing = CANCEL }
	withdraw();
	d_step { put_and_unlock() }
}

/* tw_callback_withdraw_sync(). It takes effect in end_call(). */
inline cancel_and_wait()
{
	d_step { !locked && running -> cancellers++; waiting = waiting | 1 << _pid }
	d_step { !locked && !(waiting & 1 << _pid) -> cancellers--; put_and_unlock() }
}

/* ---- Without it ---- */

/*
 * A try that fails has changed nothing but the log. So going back to the start stands for a
 * retry and for taking the lock, as well as for a new call.
 */
inline finish()
{
	forget_cell(); period = 0; goto start
}

inline give_up_if(condition)
{
	/* Not else, which at the head of an option would also depend on the other options. */
	if :: condition -> finish() :: !(condition) fi
}

/* tw_callback_period_if_idle() */
inline check_flags()
{
#ifndef FAULT_FETCHING_NOT_READ
	atomic { give_up_if(fetching) }
#endif
	atomic { period = state; give_up_if(period & NEEDS_LOCK) }
}

/* The linearization point of a cancel. It must be true, and leave no call running. */
inline cancelled()
{
	assert((old == ARMED) == pending);
	assert(!running);
	pending = false; last_period = 0;
	note_idle()
}

/*
 * twheel_timer_start_at(), tw_start_unlocked() and tw_callback_cancel_seen(). They begin
 * alike, so which it is, and a start's period, are chosen among those that pass.
 */
inline try_unlocked()
{
#ifdef FAULT_FLAGS_BEFORE_CELL
	check_flags();
#endif
#ifdef FAULT_CANCEL_WITHOUT_SWAP
	was_idle[_pid] = is_idle;
#endif
	stamp_is_latest[_pid] = true;
	atomic { old = word; give_up_if(old == CLOSED) }
#ifndef FAULT_FLAGS_BEFORE_CELL
	check_flags();
#endif
	if
	:: period != UNSTARTED ->
		log_cell();
		atomic {
			give_up_if(!same_pair);
			assert((old == ARMED) == pending);
			word = ARMED; pending = true; last_period = period;
			finish()
		}
	:: atomic {
#ifdef FAULT_CANCEL_WITHOUT_SWAP
		if
		:: old != ARMED -> assert(was_idle[_pid]); finish()
		:: else
		fi;
#endif
		give_up_if(!same_pair);
		cancelled();
		word = (old == ARMED -> CANCELLED : old);
		finish()
	   }
	fi
}

/* tw_start_slow(), which gives a new timer its period before it tries the cell. */
inline claim_period()
{
	atomic { state == UNSTARTED -> if :: state = ONE_SHOT :: state = PERIODIC fi }
}

active [CALLERS] proctype caller()
{
	byte old, period;

start:
	do
	:: claim_period()
	:: try_unlocked()
	:: start_locked()
	:: cancel_locked()
	:: cancel_and_wait()
	od
}

/* ---- The dispatch: due.c and dispatch.c ---- */

/* tw_rearm_submit() and tw_rearm_retry(). The wheel may have no memory. */
inline rearm()
{
	if
	:: doing = REARM; wheel_add();
		atomic { assert(!result); doing = NOTHING; unarmed = false }
	:: true
	fi
}

/* tw_due_fetch(), tw_engine_consume() and tw_due_add_events() */
inline fetch()
{
	d_step { !locked && link != DUE_LIST -> locked = true; fetching = true }
	enter(false);
	if
	:: d_step { tag != READY -> engine_locked = false }
	:: tag == READY ->
		vacate(true);
		d_step {
			assert(period_of(state) == last_period);
			state = state | NEEDS_LOCK;
			link = DUE_LIST;
			unarmed = (period_of(state) != ONE_SHOT)
		}
		if :: unarmed -> rearm() :: else fi
	fi;
	d_step { fetching = false; locked = false }
}

/* tw_due_pop(). Other callbacks may have run since the fetch, with the lock dropped. */
inline begin_call()
{
	d_step {
		!locked && link == DUE_LIST ->
		link = (unarmed -> UNARMED_LIST : NO_LIST);
		running = true;
		assert(pending);
		pending = (last_period != ONE_SHOT)
	}
}

/* tw_call_ended(). The first canceller gets the result. A second comes just after, and gets 0. */
inline end_call()
{
	d_step { !locked -> locked = true; running = false; note_idle() }
	if
	:: waiting -> doing = CANCEL; withdraw(); waiting = 0
	:: else
	fi;
	d_step { put_and_unlock() }
}

/* tw_due_end() */
inline retry_rearm()
{
	d_step { !locked && link == UNARMED_LIST -> locked = true }
	rearm();
	d_step { link = (unarmed -> link : NO_LIST); put_and_unlock() }
}

active proctype dispatch()
{
	byte old;

	do
	:: fetch()
	:: begin_call();
		/* The callback. Its own starts and cancels see the flag, so they take the lock. */
		do
		:: d_step { assert(state & NEEDS_LOCK) }
		:: start_locked()
		:: cancel_locked()
		:: end_call(); break
		od
	:: retry_rearm()
	od
}

/* The hrtimer, and any other use of the wheel. A visit by reclaim does not drain first. */
active proctype expiry()
{
	do
	:: enter(false); engine_locked = false
	:: d_step {
		!engine_locked && tag == FILED ->
		engine_locked = true; closed_word = word; word = CLOSED
	   }
		if
		:: d_step {
			closed_word == ARMED -> tag = READY; closed_word = 0; engine_locked = false
		   }
		:: d_step {			/* it had been postponed */
			closed_word == ARMED -> word = ARMED; closed_word = 0; engine_locked = false
		   }
		:: d_step { closed_word != ARMED -> closed_word = 0 }
			vacate(false)
		fi
	od
}
