#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# A job whose time passes while the machine sleeps.

# shellcheck source=selftests/include/tool.sh
. ../tool.sh

test_a_job_for_a_wall_time_runs_on_waking()
{
	twheel create wall --clock realtime
	twheel create awake
	twheel add awake 1 12s
	twheel add wall 1 --at "@$(($(date +%s) + 12))" --lease 1m
	twheel run wall -n 1 -- twheel get awake >/tmp/awake &
	echo +13 >/sys/class/rtc/rtc0/wakealarm
	echo mem >/sys/power/state
	wait $!
	# The job did not wait for twelve seconds of waking time.
	has '^1 [0-9]+ in ([1-9]|1[01])[.0-9]*s$' "$(cat /tmp/awake)"
}

run_tests
