#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
#
# A wheel as a job queue: "twheel run", and loops around "twheel take".

# shellcheck source=selftests/include/tool.sh
. ../tool.sh

WORK=/tmp/jobs
mkdir $WORK

# A job that says it has begun, and ends when the test lets it.
HELD_JOB="touch $WORK/begun; while [ -e $WORK/begun ]; do sleep 0.1; done; echo \$0 >>$WORK/ran"

after_each()
{
	umount $WORK 2>/dev/null
	rm -f $WORK/*
	# A test that failed may have left a consumer.
	fuser -k /dev/twheel-w >/dev/null 2>&1
	clean_up
}

# start_held_job [OPTION]...: run one job in the background, and return once it has begun.
start_held_job()
{
	twheel run w "$@" -- sh -c "$HELD_JOB" &
	eventually test -e $WORK/begun
}

finish_held_job()
{
	rm $WORK/begun
	wait $!
}

# is_waiting PID: the process has the wheel open, and sleeps.
is_waiting()
{
	grep -q twheel-id "/proc/$1"/fdinfo/* && grep -q '^State:.S' "/proc/$1/status"
}

# take_one: set key and deadline from the next event.
take_one()
{
	event=$(twheel take w -n 1)
	key=${event%% *}
	deadline=$(echo "$event" | cut -d ' ' -f 2)
}

test_run_passes_the_key_through_no_shell()
{
	twheel create w --clock manual --mode 666
	twheel add w 18446744073709551615 0 --lease 1m
	twheel add w 2 0
	twheel add w 3 0
	same '[$HOME; *][-n][18446744073709551615][$HOME; *][-n][2]' \
		"$(twheel run w -n 2 -- printf '[%s]' '$HOME; *' -n)"
	same 3 "$(keys w)"
	prints 3 twheel run w --timeout 0 -- echo
	exits 1 '^$' twheel run w --timeout 0 -- echo
	exits 1 '^$' twheel run w --timeout 20ms -- echo
}

test_run_takes_no_job_after_its_timeout()
{
	twheel create w --clock manual
	twheel add w 1 0 --lease 1m
	twheel add w 2 0 --lease 1m
	twheel run w --timeout 2s -- sh -c 'sleep 2'
	same 2 "$(keys w)"
}

test_a_job_starts_with_no_signal_blocked_and_no_wheel_open()
{
	twheel create w --clock manual
	twheel add w 1 0
	exits 0 '^SigBlk:.0{16}$' twheel run w -n 1 -- awk '{ print; if (/^SigBlk/) exit }' /proc/self/status
	twheel add w 1 0
	exits 0 '^0$' twheel run w -n 1 -- sh -c 'ls -l /proc/$$/fd | grep -c /dev/twheel || true'
}

test_any_delivery_acknowledges_a_slow_job()
{
	twheel create w --clock manual
	twheel add w 7 0 --lease 30s
	take_one
	twheel advance w 30s
	same '7 30000000000 1' "$(twheel take w -n 1)"
	twheel advance w 15s
	twheel cancel w "$key" --if-deadline "$deadline"
	same '' "$(keys w)"
}

test_run_renews_the_lease()
{
	twheel create w --clock manual
	twheel add w 7 0 --lease 300ms
	start_held_job -n 1
	for lease_end in 500 700 900; do
		twheel advance w 200ms
		eventually says "^7 ${lease_end}000000 in 300ms" twheel get w 7
	done
	exits 0 'running, attempt 1$' twheel ls w --table
	finish_held_job
	same '' "$(keys w)"
}

test_run_ends_a_job_that_was_also_given_to_another()
{
	twheel create w --clock manual
	twheel add w 7 0 --lease 1h
	start_held_job -n 1
	twheel advance w 1h
	same '7 3600000000000 1' "$(twheel take w -n 1)"
	finish_held_job
	same '' "$(keys w)"
}

test_run_spares_a_key_that_was_added_again_for_the_same_deadline()
{
	twheel create w --clock manual
	twheel add w 7 0 --lease 1m
	silently twheel run w -n 1 -- sh -c 'twheel add w $0 0 --lease 1m'
	same '7 0 due lease 1m' "$(twheel ls w)"
}

test_a_loop_renews_twice_and_then_acknowledges()
{
	twheel create w --clock manual
	twheel add w 17 0 --lease 1m
	take_one
	for _ in 1 2; do
		twheel advance w 50s
		twheel renew w "$key" 1m --if-deadline "$deadline"
	done
	same '17 160000000000 in 1m lease 1m' "$(twheel ls w)"
	twheel cancel w "$key" --if-deadline "$deadline"
	same '' "$(keys w)"

	exits 1 'not pending' twheel renew w 17 1m --if-deadline "$deadline"
	twheel add w 17 1h --lease 1m
	exits 1 'another deadline' twheel renew w 17 1m --if-deadline "$deadline"
	exits 1 'has not been taken' twheel renew w 17 1m
	exits 2 'longer than 0' twheel renew w 17 0
	same '17 3700000000000 in 1h lease 1m' "$(twheel ls w)"
	twheel add w 17 1h
	exits 2 'has no lease' twheel renew w 17 1m
}

test_adding_the_same_lease_again_is_a_renewal_and_any_other_add_a_new_job()
{
	twheel create w --clock manual
	twheel add w 17 0 --lease 1m
	take_one
	for _ in 1 2; do
		twheel advance w 20s
		twheel add w "$key" 1m --lease 1m --if-deadline "$deadline"
	done
	same '17 100000000000 in 1m lease 1m' "$(twheel ls w)"
	twheel add w "$key" 5m --lease 1m --if-deadline "$deadline"
	exits 1 'another deadline' twheel cancel w "$key" --if-deadline "$deadline"
}

test_a_failing_job_comes_back_and_is_then_parked()
{
	job='echo "attempt $TWHEEL_ATTEMPT"; exit 3'
	twheel create w --clock manual
	twheel add w 7 0 --lease 1m
	same 'attempt 1
twheel: w: key 7 failed with status 3 on attempt 1' \
		"$(twheel run w -n 1 --max-attempts 3 -- sh -c "$job" 2>&1)"
	twheel advance w 1m
	same '{"key":"7","deadline_ns":"60000000000","count":1,"kind":"lease","attempt":2}' \
		"$(twheel take w -n 1 --json)"
	twheel advance w 1m
	same 'attempt 3
twheel: w: key 7 failed with status 3 on attempt 3
twheel: w: key 7 has had its last attempt, and is parked; to try again: twheel move w 7 0' \
		"$(twheel run w -n 1 --max-attempts 3 -- sh -c "$job" 2>&1)"
	same '7 9223372036854775807 never lease 1m' "$(twheel ls w)"

	twheel move w 7 0
	exits 0 'failed with signal 9 on attempt 1$' twheel run w -n 1 -- sh -c 'kill -9 $$'
}

test_a_job_that_kills_its_consumer_is_parked_too()
{
	twheel create w --clock manual
	twheel add w 7 0 --lease 1m
	exits 137 '^(Killed)?$' twheel run w --max-attempts 1 -- sh -c 'kill -9 $PPID' 2>/dev/null
	twheel advance w 1m
	exits 0 'is parked' twheel run w -n 1 --max-attempts 1 -- sh -c "touch $WORK/ran"
	[ ! -e $WORK/ran ]
}

test_a_failed_job_without_a_lease_is_reported()
{
	twheel create w --clock manual
	twheel add w 7 0
	exits 0 'key 7 failed with status 1; it was added without --lease' twheel run w -n 1 -- false
}

test_a_missing_command_costs_no_job_and_no_attempt()
{
	twheel create w --clock manual
	twheel add w 1 0
	twheel add w 2 0 --lease 1m
	for key in 1 2; do
		exits 2 "cannot run 'missing'.*key $key has been put back" twheel run w -- missing
	done
	same '1:1 2:1' "$(twheel run w --timeout 0 -- sh -c 'echo $0:$TWHEEL_ATTEMPT' | xargs)"
}

test_a_periodic_job_goes_on_under_run()
{
	twheel create w --clock manual
	twheel add w 7 0 --every 1h
	silently twheel run w -n 1 -- true
	twheel advance w 1h
	exits 0 'periodic, and goes on' twheel run w --timeout 0 --max-attempts 1 -- false
	twheel advance w 3h
	same 3 "$(twheel run w --timeout 0 --max-attempts 1 -- sh -c 'echo $TWHEEL_COUNT')"
	same '7 18000000000000 in 1h every 1h' "$(twheel ls w)"
}

test_a_periodic_job_goes_on_under_a_loop()
{
	twheel create w --clock manual
	twheel add w 7 0 --every 1h
	take_one
	exits 0 'periodic and goes on' twheel cancel w "$key" --if-deadline "$deadline"
	same '7 3600000000000 in 1h every 1h' "$(twheel ls w)"
	silently twheel cancel w 7 --if-deadline 3600000000000
	same '' "$(keys w)"
}

test_sigterm_lets_the_running_job_finish()
{
	twheel create w --clock manual
	twheel add w 1 0 --lease 1m
	twheel add w 2 0 --lease 1m
	start_held_job
	kill -TERM $!
	finish_held_job
	same 1 "$(cat $WORK/ran)"
	same '2 0 due lease 1m' "$(twheel ls w)"
}

test_sigterm_ends_an_idle_consumer()
{
	twheel create w
	twheel run w -- true &
	eventually is_waiting $!
	kill -TERM $!
	wait $!
}

# sleeps PID...: how often each has gone to sleep.
sleeps()
{
	for pid; do
		grep ^voluntary_ctxt "/proc/$pid/status" | sed "s/^/$pid /"
	done
}

test_one_event_wakes_one_consumer()
{
	twheel create w --clock manual
	consumers=''
	for _ in 1 2 3 4; do
		twheel run w -- sh -c "touch $WORK/ran" &
		consumers="$consumers $!"
		eventually is_waiting $!
	done
	# A second one is woken on purpose if the first takes over 100 ms, as on a stalled machine.
	# shellcheck disable=SC2086
	for key in 1 2 3 4 5; do
		sleep 1
		rm -f $WORK/ran
		sleeps $consumers >$WORK/before
		twheel add w $key 0
		eventually test -e $WORK/ran
		undisturbed=$(sleeps $consumers | grep -cxFf $WORK/before || true)
		[ "$undisturbed" != 3 ] || break
	done
	same 3 "$undisturbed"
	# shellcheck disable=SC2086
	kill $consumers
	wait
}

test_move_keeps_the_lease_or_the_period()
{
	twheel create w --clock manual
	exits 1 'not pending' twheel move w 1 1s
	twheel add w 1 0 --lease 1m
	twheel add w 2 0 --every 1h
	twheel move w 1 10s
	twheel move w 2 20s
	same '1 10000000000 in 10s lease 1m
2 20000000000 in 20s every 1h' "$(twheel ls w)"
}

test_an_overdue_session_is_not_revived()
{
	twheel create w --clock manual
	exits 1 'not pending' twheel add w 1 1m --if-not-due
	twheel add w 1 1m
	twheel advance w 59s
	twheel add w 1 1m --if-not-due
	twheel advance w 1m
	exits 1 'key 1 is due already' twheel add w 1 1m --if-not-due
	exits 1 'key 1 is due already' twheel move w 1 1m --if-not-due
	exits 1 'key 1 is due already' twheel cancel w 1 --if-not-due
	same '1 119000000000 1' "$(twheel take w -n 1)"
}

test_clear_keeps_the_consumers()
{
	twheel create w --clock manual
	twheel add w 1 1s --lease 1m
	twheel add w 18446744073709551615 1s --every 1s
	twheel run w -n 1 -- echo >$WORK/ran &
	eventually is_waiting $!
	twheel clear w
	same '' "$(keys w)"
	twheel add w 2 2s
	twheel advance w 2s
	wait $!
	same 2 "$(cat $WORK/ran)"
}

test_a_job_for_nine_follows_the_clock()
{
	export TZ=$ZONE
	set_clock '2030-01-31 07:00:00'
	twheel create w --clock realtime
	twheel add w 1 --at '2030-01-31 09:00' --lease 1m
	twheel run w -n 1 -- sh -c 'date +%R' >$WORK/ran &
	eventually is_waiting $!
	set_clock '2030-01-30 07:00:00'
	has '^1 1896076800000000000 in 1d(59m|1h)' "$(twheel ls w)"
	set_clock '2030-01-31 07:59:59'
	wait $!
	same 09:00 "$(cat $WORK/ran)"
}

test_times_that_are_refused()
{
	export TZ=$ZONE
	twheel create w --clock realtime
	twheel create other
	exits 2 '--clock realtime.*is monotonic.*give a duration' twheel add other 1 --at @1896080400
	exits 2 'daylight saving skips' twheel add w 1 --at '2030-03-31 02:30'
	exits 2 'daylight saving repeats' twheel add w 1 --at '2030-10-27 02:30'
	exits 2 'ends in February 2116' twheel add w 1 --at '2200-01-01 00:00'
	same '' "$(keys w)$(keys other)"
	twheel add w 1 1h --lease 1m
	twheel move w 1 --at @4000000000
	has '^1 4000000000000000000 in .* lease 1m$' "$(twheel ls w)"
}

test_a_closed_descriptor_loses_nothing()
{
	twheel create w --clock manual
	twheel add w 1 0
	twheel add w 2 0
	exits 2 'cannot read the input' timeout 60 sh -c 'exec twheel restore w <&-'
	exits 2 'nothing was taken' sh -c 'exec twheel take w -n 2 >&-'
	exits 2 '^$' sh -c 'exec twheel take w -n 2 <&- >&- 2>&-'
	exits 2 'cannot write the output' sh -c 'exec twheel dump w >&-'
	twheel add w 3 0 <&- >&- 2>&-
	same '1 2 3' "$(keys w)"
}

test_take_puts_back_each_kind_of_event()
{
	twheel create w --clock manual
	twheel add w 1 1s
	twheel add w 2 2s --lease 1m
	twheel add w 3 3s --every 1s
	twheel advance w 5s
	exits 2 'No space left.*put back' sh -c 'exec twheel take w -n 3 >/dev/full'
	same '1 1000000000 1
2 2000000000 1
3 3000000000 3' "$(twheel take w --timeout 0)"
}

test_take_onto_a_disk_that_fills_loses_nothing()
{
	mount -t tmpfs -o size=1 disk $WORK
	twheel create w --clock realtime
	seq 10001 15000 | sed -e '1i twheel-dump 1' -e 's/$/ 2020-01-01T00:00:00Z/' -e '$a end' |
		twheel restore w
	exits 2 'No space left.*put back' sh -c "exec twheel take w --timeout 0 >$WORK/taken"
	[ -s $WORK/taken ]
	same "$(seq 10001 15000 | sed 's/$/ 1577836800000000000 1/' | md5sum)" \
		"$({ cat $WORK/taken && twheel take w --timeout 0; } | sort | md5sum)"
}

run_tests
