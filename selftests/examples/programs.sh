#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The examples that need nothing but the library, as an ordinary user.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

test_raw_device()
{
	prints 'cancelled 2,expired 1,expired 3' raw_device
}

test_background_thread()
{
	prints 'beat 1,beat 2,beat 3,beat 4,beat 5' background_thread
	prints 'beat 1,beat 2,beat 3,beat 4,beat 5' background_thread --embedded
}

test_manual_clock_test()
{
	prints '8 retries over 183 minutes, all on time' manual_clock_test
}

test_classic_wheels()
{
	for backend in '' --embedded; do
		same '255 255 257 257 16384 16384 5000 5000 65000 65000 3820000 3820000 300 1000 60000 60000 125000 125000' \
			"$(as_user classic_wheels "$backend" | tr -cs 0-9 ' ' | xargs)"
	done
}

test_prefork_watchdog()
{
	prints 'killed 1 worker that missed its deadline; served 999 of 1000' prefork_watchdog
}

test_job_queue()
{
	prints '100 of 100 jobs done; 10 consumers killed mid-job' job_queue
}

test_demo()
{
	output=$(as_user demo)
	has 'key 3 +moved +[0-9.]+ ms late' "$output"
	has '1000000 expired, none early' "$output"
	same 0 "$(echo "$output" | grep -c 'cancelled.*late')"
}

run_tests
