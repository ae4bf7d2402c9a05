/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The log's ring: tw_log_append() against tw_drain_entries() and tw_log_offer(). This shows
 * that it is the queue that cell.pml takes it for:
 *
 *   - positions are filled in order, with no gap for a drain to stop at;
 *   - a drain takes, once, every entry that was appended before it began;
 *   - there are never more entries than the kernel has offered room for;
 *   - a writer is refused only by a full log or a stale hint, and any call mends the hint.
 *
 * As in cell.pml, an atomic block is one access to shared memory, and a killed writer is
 * one that takes no more steps. A configuration sets WRITERS, SLOTS and LAPS.
 */

/* The first position is not zero, or a zeroed slot would look like an offer. */
#define FIRST		SLOTS
#define END		(FIRST + LAPS * SLOTS)

#define offer_of(p)	((p) << 1)
#define FILLED		1
#define position_in(s)	((s) >> 1)
#define slot_of(p)	slots[(p) % SLOTS]

/* Shared memory */
byte slots[SLOTS];
byte tail = FIRST;

/* The kernel's own */
byte head = FIRST;
byte offered;

/* The truth, which only assertions go by */
byte first_unfilled = FIRST;
byte first_unoffered = FIRST;
bool tail_was_stored;		/* by a writer, since the kernel last looked at it */

active [WRITERS] proctype writer()
{
	byte position;

start:
	position = tail;
fill:
	atomic {			/* the compare-and-swap, and what it saw */
		if
		:: slot_of(position) == offer_of(position) ->
			assert(position == first_unfilled && position < first_unoffered);
			slot_of(position) = offer_of(position) | FILLED;
			first_unfilled++
		:: slot_of(position) == (offer_of(position) | FILLED) ->
			position++;
			goto fill
		:: else ->
			assert(first_unfilled == first_unoffered || position < head);
			position = 0;
			goto start
		fi
	}
	atomic { tail = position + 1; tail_was_stored = true; position = 0; goto start }
}

active proctype kernel()
{
	byte owed, room;

	do
	:: atomic { owed = first_unfilled }
	   do				/* tw_drain_stamp() */
	   :: atomic {
		offered > 0 && slot_of(head) != offer_of(head) ->
		assert(slot_of(head) == (offer_of(head) | FILLED) && head < first_unfilled);
		head++; offered--
	      }
	   :: atomic {
		offered == 0 || slot_of(head) == offer_of(head) ->
		assert(head >= owed);
		owed = 0;
		/* The window and the memory that is free can be anything. */
		do
#ifdef FAULT_OFFER_BEYOND_A_LAP
		:: room <= SLOTS && head + room < END -> room++
#else
		:: room < SLOTS && head + room < END -> room++
#endif
		:: break
		od
	      }
	      break
	   od;
	   do				/* tw_log_offer() */
	   :: atomic {
		offered < room ->
		slot_of(head + offered) = offer_of(head + offered);
		offered++; first_unoffered++
	      }
	   :: atomic { offered >= room -> room = 0 } break
	   od;
	   if
#ifdef FAULT_HINT_NOT_MENDED
	   :: tail_was_stored = false
#else
	   :: atomic { tail < head || tail > head + offered -> tail_was_stored = false }
	      tail = head
	   :: atomic { tail >= head && tail <= head + offered -> tail_was_stored = false }
#endif
	   fi;
	   assert(tail_was_stored || tail >= head)
	od
}
