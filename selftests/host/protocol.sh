#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The spin models in selftests/protocol: each holds in every state that it can reach, and
# fails once a fault is planted in it.

cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/include/tap.sh
. selftests/include/tap.sh

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
cp selftests/protocol/*.pml "$work" || exit

# search OPTIMISATION MODEL MACRO...: set report to what spin's verifier says.
search()
{
	local optimisation="$1" model="$2"

	shift 2
	# shellcheck disable=SC2046
	report=$(cd "$work" && spin $(printf ' -D%s' "$@") -a "$model.pml" 2>&1 &&
		gcc -w "$optimisation" -DSAFETY -DNOFAIR -DMEMLIM=1500 -o pan pan.c 2>&1 &&
		./pan -n -m2000000 -w23 2>&1) || fail "$report"
}

# holds MODEL MACRO...
holds()
{
	search -O1 "$@"
	has 'errors: 0$' "$report"
	# The verifier also counts no errors, and exits with 0, when it has run into a limit.
	case $report in
	*'too small'* | *'not completed'* | *'MEMLIM'* | *'out of memory'*)
		fail "the search was cut short: $report"
		;;
	esac
	echo "# $*: $(echo "$report" | sed -n 's/^ *\(.* states\), stored.*/\1/p')"
}

# breaks ASSERTION MODEL MACRO...: an assertion that matches the pattern fails.
breaks()
{
	local assertion="$1"

	shift
	search -O0 "$@"
	has "assertion violated.*($assertion)" "$report"
}

LOST='filed<=promised'
LATE='alarm_time<=|promised>now'
WRONG_KEY='key==owner'
MISSED_CALL='pending|running'

test_a_small_key_fires_on_time()
{
	holds cell WRITERS=1 TICKS=3 CLOCK PAGES
}

test_a_large_key_fires_on_time()
{
	holds cell WRITERS=1 TICKS=2 CLOCK PAGES POOL
}

test_two_writers_race_with_the_clock()
{
	holds cell WRITERS=2 TICKS=1 CLOCK PAGES
}

test_two_writers_share_a_small_key()
{
	holds cell WRITERS=2 TICKS=2 PAGES
}

test_two_writers_share_a_cell_of_the_pool()
{
	holds cell WRITERS=2 TICKS=2 PAGES POOL
}

test_the_ring_is_a_queue()
{
	holds ring WRITERS=3 SLOTS=2 LAPS=3
}

test_two_callers_race_with_a_dispatch()
{
	holds dispatcher CALLERS=2
}

test_two_callers_race_with_a_dispatch_for_a_cell_that_closes()
{
	holds dispatcher CALLERS=2 CLOSES
}

test_the_drain_must_change_the_stamp()
{
	breaks "$LOST" cell WRITERS=1 TICKS=2 FAULT_NO_STAMP
}

test_each_entry_needs_a_stamp_of_its_own()
{
	breaks "$LOST" cell WRITERS=1 TICKS=2 FAULT_STAMP_PER_BATCH
}

test_the_horizon_must_be_read_after_the_append()
{
	breaks "$LATE" cell WRITERS=1 TICKS=2 CLOCK FAULT_HORIZON_BEFORE_APPEND
}

test_a_cancelled_cell_must_be_filed()
{
	breaks "$LOST" cell WRITERS=1 TICKS=2 FAULT_CANCELLED_IGNORED
}

test_the_horizon_must_be_closed_before_the_drain()
{
	breaks "$LATE" cell WRITERS=1 TICKS=2 CLOCK FAULT_DRAIN_BEFORE_CLOSE
}

test_stamps_must_not_start_again_in_a_new_page()
{
	breaks "$LOST" cell WRITERS=1 TICKS=2 PAGES FAULT_STAMPS_RESTART
}

test_a_large_key_must_be_checked_after_its_cell_is_read()
{
	breaks "$WRONG_KEY" cell WRITERS=1 TICKS=2 POOL FAULT_KEY_BEFORE_CELL
}

test_a_new_key_needs_a_new_stamp()
{
	breaks "$WRONG_KEY" cell WRITERS=1 TICKS=2 POOL FAULT_NO_STAMP_FOR_NEW_KEY
}

test_a_freed_page_must_hold_no_keys()
{
	breaks "$WRONG_KEY" cell WRITERS=1 TICKS=2 POOL PAGES FAULT_KEY_LEFT_IN_FREED_PAGE
}

test_no_more_than_a_lap_may_be_offered()
{
	breaks 'first_unfilled' ring WRITERS=1 SLOTS=2 LAPS=3 FAULT_OFFER_BEYOND_A_LAP
}

test_a_stale_hint_must_be_mended()
{
	breaks 'tail>=head' ring WRITERS=1 SLOTS=2 LAPS=3 FAULT_HINT_NOT_MENDED
}

test_a_caller_must_check_for_a_fetch()
{
	breaks "$MISSED_CALL" dispatcher CALLERS=1 FAULT_FETCHING_NOT_READ
}

test_the_flags_must_be_read_after_the_cell()
{
	breaks "$MISSED_CALL" dispatcher CALLERS=1 FAULT_FLAGS_BEFORE_CELL
}

test_a_cancel_must_swap_a_cell_that_is_not_armed()
{
	breaks 'was_idle' dispatcher CALLERS=1 FAULT_CANCEL_WITHOUT_SWAP
}

test_a_new_period_needs_a_new_stamp()
{
	breaks '==last_period' dispatcher CALLERS=2 FAULT_NO_STAMP_FOR_NEW_PERIOD
}

test_an_event_needs_a_new_stamp()
{
	breaks "$MISSED_CALL" dispatcher CALLERS=1 FAULT_NO_STAMP_ON_EVENT
}

run_tests
