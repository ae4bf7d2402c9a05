#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Loading and unloading, and the tracepoints.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

TRACING=/sys/kernel/tracing

after_each()
{
	[ ! -e /dev/twheel-w ] || twheel remove w
	[ -e /dev/twheel ] || insmod /twheel.ko
}

test_an_ordinary_user_can_use_it_at_once()
{
	rmmod twheel
	insmod /twheel.ko
	exits 0 'expired 3' as_user raw_device
}

test_rmmod_is_refused_while_a_wheel_lives()
{
	exits 1 unload rmmod twheel 3</dev/twheel
	twheel create w
	exits 1 unload rmmod twheel
	twheel remove w
	rmmod twheel
	[ ! -e /dev/twheel ] && [ ! -e /sys/class/twheel ]
}

test_rmmod_straight_after_a_busy_wheel_is_closed()
{
	for _ in 1 2 3; do
		twheel create w --tick 10us --slots 2,2,2
		twheel add w 1 1ms --every 10us
		twheel take w >/dev/null &
		until twheel stat w | grep -qE '^users +1$'; do kill -0 $!; done
		twheel remove w
		exits 1 unload rmmod twheel
		kill $!
		wait $! 2>/dev/null || true
		rmmod twheel
		insmod /twheel.ko
	done
}

test_parameters_are_taken_at_load()
{
	rmmod twheel
	insmod /twheel.ko max_user_wheels=0
	exits 1 max_user_wheels background_thread
	rmmod twheel
}

test_advice_when_the_device_is_missing_or_forbidden()
{
	chmod 600 /dev/twheel
	exits 1 'permission denied: check' as_user background_thread
	exits 1 'permission denied: check' as_user manual_clock_test
	rmmod twheel
	exits 1 modprobe background_thread
	exits 1 modprobe raw_device
	exits 2 modprobe twheel list
	exits 2 modprobe twheel ls w
	exits 0 'all on time' manual_clock_test
}

test_tracepoints_tell_a_timers_story()
{
	echo 1 >$TRACING/events/twheel/enable
	twheel create w --clock manual
	twheel add w 7 1s
	twheel add w 8 2s
	twheel cancel w 8
	twheel advance w 1s
	trace=$(cat $TRACING/trace)
	echo 0 >$TRACING/events/twheel/enable
	id=$(twheel stat w | sed -n 's/.*(id \(.*\))/\1/p')
	has "twheel_add: wheel=$id key=7 deadline=1000000000 period=0" "$trace"
	has "twheel_cancel: wheel=$id key=8" "$trace"
	has "twheel_cascade: wheel=$id level=1 start=768000000 timers=1" "$trace"
	has "twheel_expire: wheel=$id key=7 deadline=1000000000 now=1000000000" "$trace"
	has "twheel_longest_hold: wheel=$id ns=[0-9]+" "$trace"
}

run_tests
