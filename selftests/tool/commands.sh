#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The twheel tool, as root and as an ordinary user.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

MAX_KEY=18446744073709551615

after_each()
{
	for node in /dev/twheel-*; do
		[ ! -e "$node" ] || twheel remove "${node#/dev/twheel-}"
	done
}

test_help_and_version()
{
	exits 0 'twheel restore NAME' twheel --help
	exits 0 'twheel restore NAME' twheel add -h
	same "twheel $(cat /sys/module/twheel/version)" "$(twheel --version)"
}

test_usage_errors_say_what_to_do()
{
	exits 2 'see twheel --help' twheel
	exits 2 "unknown command 'frob\?'" twheel "$(printf 'frob\033')"
	exits 2 'unknown option --frob' twheel ls w --frob
	exits 2 'usage: twheel add NAME KEY DURATION' twheel add w 1
	exits 2 'ls does not take --every' twheel ls w --every 1s
	exits 2 'needs a value' twheel create w --tick
	exits 2 'from 10us to 1h' twheel create w --tick 1us
	exits 2 'monotonic, boottime or manual' twheel create w --clock wall
	exits 2 'from 2 to 4096' twheel create w --slots 60,1
	exits 2 'octal' twheel create w --mode rw
	exits 2 'letters, digits' twheel create ../w
	exits 2 'needs a unit' twheel add w 1 5
	exits 2 'cannot be negative' twheel add w 1 -5s
	exits 2 'whole number' twheel add w 18446744073709551616 5s
	exits 2 'one --every or one --lease' twheel add w 1 1s --every 1s --lease 1s
	exits 2 'no such wheel' twheel ls w
	exits 2 'no such wheel' twheel remove w
	same '' "$(twheel list)"
}

test_create_list_and_remove()
{
	twheel create b --tick 1S --clock Boottime --slots '60, 60,24' --max-timers 1 --mode 644
	twheel create a
	exits 2 'exists already' twheel create a
	twheel add b 1 1h
	exits 2 'larger --max-timers' twheel add b 2 1h
	has '^a +0600 +monotonic +tick 1ms +0 pending$' "$(twheel list)"
	same '{"name":"a","mode":"0600"}
{"name":"b","mode":"0644","clock":"boottime","tick_ns":"1000000000","timers":1}' \
		"$(as_user twheel list --json)"
	exits 2 'clock manual' twheel advance a 1s
	twheel remove a
	[ ! -e /dev/twheel-a ]
}

test_a_dump_recreates_the_settings()
{
	settings='--tick 2s --clock manual --slots 60,24 --direct-keys 9 --max-timers 7 --no-cells'
	# shellcheck disable=SC2086
	twheel create w $settings
	same "# twheel create w $settings" "$(twheel dump w | grep '^#')"
}

test_permissions()
{
	twheel create private
	twheel create readable --mode 644
	twheel create public --mode 666
	twheel add readable 1 0s
	exits 2 'try sudo' as_user twheel create mine
	exits 2 'try sudo' as_user twheel remove public
	exits 2 'permission denied' as_user twheel ls private
	for command in 'get readable 1' 'ls readable' 'stat readable' 'dump readable'; do
		exits 0 1 as_user twheel "$command"
	done
	for command in 'add readable 2 1s' 'cancel readable 1' 'take readable' 'restore readable'; do
		exits 2 'permission denied' as_user twheel "$command"
	done
	as_user twheel add public 5 10ms
	has '^5 [0-9]+ 1$' "$(as_user twheel take public -n 1)"
}

test_add_get_cancel_and_ls()
{
	twheel create w --clock manual
	twheel add w $MAX_KEY 2d
	twheel add w 0x10 1m30s --every 1.5s
	twheel add w 3 never --lease 250ms
	twheel add w 4 0
	same "4 0 due
16 90000000000 in 1m30s every 1.5s
$MAX_KEY 172800000000000 in 2d
3 9223372036854775807 never lease 250ms" "$(twheel ls w)"
	same '{"key":"'$MAX_KEY'","deadline_ns":"172800000000000","left_ns":"172800000000000","expired":false}' \
		"$(twheel get w $MAX_KEY --json)"
	twheel cancel w 16
	exits 1 'key 16 is not pending' twheel cancel w 16
	exits 1 'key 16 is not pending' twheel get w 16
}

test_conditions()
{
	twheel create w --clock manual
	exits 1 'not pending' twheel add w 1 1s --if-pending
	twheel add w 1 5s --if-absent
	exits 1 'pending already' twheel add w 1 1s --if-absent
	exits 1 'no later' twheel add w 1 6s --if-earlier
	exits 2 'no other condition' twheel add w 1 6s --if-earlier --if-absent
	twheel add w 1 4s --if-earlier
	exits 1 'another deadline' twheel cancel w 1 --if-deadline 5000000000
	twheel cancel w 1 --if-deadline 4000000000
}

test_take_takes_no_more_than_asked()
{
	twheel create w --clock manual
	for key in 1 2 3 4; do
		twheel add w $key ${key}s
	done
	exits 1 '^$' twheel take w --timeout 20ms
	twheel advance w 4s
	twheel stat w >/dev/null
	same '' "$(twheel take w -n 0)"
	same '1 1000000000 1
2 2000000000 1' "$(twheel take w -n 2)"
	same '{"key":"3","deadline_ns":"3000000000","count":1}' "$(twheel take w -n 1 --json)"
	exits 1 '^4 ' twheel take w -n 2 --timeout 0
}

test_take_flushes_and_stops_with_its_reader()
{
	twheel create w
	twheel add w 1 10ms
	twheel add w 2 1h
	has '^1 ' "$(twheel take w | head -n 1)"
	twheel get w 2 >/dev/null
	twheel add w 1 0
	exits 2 'cannot write' sh -c 'twheel take w -n 1 >/dev/full'
}

test_a_lease_comes_round_until_acknowledged()
{
	twheel create w --clock manual
	twheel add w 7 0s --lease 30s
	same '7 0 1' "$(twheel take w -n 1)"
	twheel advance w 30s
	same '7 30000000000 1' "$(twheel take w -n 1)"
	twheel cancel w 7 --if-deadline 30000000000
	same '' "$(twheel ls w)"
}

test_stat_draws_the_levels()
{
	twheel create w --clock manual --tick 1s --slots 4,4
	for key in 1 2 3 4; do
		twheel add w $key ${key}s
	done
	has '^ +0 +1s +\[#{16} {16}\] +4/8 +4$' "$(twheel stat w)"
	has '^timers +4 pending' "$(twheel stat w)"
	has '"timers":4,.*"levels":\[\{"slot_ns":"1000000000","slots":4,"occupied":4,"timers":4\},' \
		"$(twheel stat w --json)"
}

test_a_dump_crosses_a_reload_in_wall_time()
{
	twheel create w --tick 10ms
	twheel add w $MAX_KEY 1h --every 1m30s
	twheel add w 2 never --lease 1s
	twheel add w 3 1s
	twheel dump w >/tmp/dump
	twheel remove w
	rmmod twheel
	insmod /twheel.ko
	# Ten minutes pass, by the wall clock alone.
	date -s "@$(($(date +%s) + 600))" >/dev/null

	sed -n 's/^# //p' /tmp/dump | sh
	sed 's/$/\r/' /tmp/dump | twheel restore w
	has '^3 ' "$(twheel take w -n 1 --timeout 0)"
	has "^$MAX_KEY [0-9]+ in (49|50)m.* every 1m30s$" "$(twheel ls w)"
	has '^2 [0-9]+ never lease 1s$' "$(twheel ls w)"
	has 'tick 10ms' "$(twheel list)"
}

# dump_of COUNT: that many timers, all overdue.
dump_of()
{
	echo 'twheel-dump 1'
	seq "$1" | sed 's/$/ 2020-01-01T00:00:00Z/'
	echo end
}

test_a_failed_restore_changes_nothing()
{
	twheel create w --clock manual --max-timers 2000
	twheel add w 5 1h
	dump_of 9 | sed '8s/Z/Q/' >/tmp/dump
	exits 2 'line 8: .*zone.*nothing was restored' twheel restore w </tmp/dump
	dump_of 9 | head -n 6 >/tmp/dump
	exits 2 'line 7: the dump is cut short' twheel restore w </tmp/dump
	dump_of 2001 >/tmp/dump
	exits 2 'the wheel is full' twheel restore w </tmp/dump
	same '5 3600000000000 in 1h' "$(twheel ls w)"
	dump_of 2000 | twheel restore w
	same 2000 "$(twheel take w --timeout 0 | wc -l)"
}

test_a_million_timers_restore()
{
	count=$((1000000 / ${TWHEEL_SLOWDOWN:-1}))
	twheel create w
	# The guest's seq and sed would take longer than the restore.
	dump_of 1000 | grep Z >/tmp/thousand
	{
		echo 'twheel-dump 1'
		awk -v rounds=$((count / 1000)) '{ lines = lines "@" sprintf("%04d", $1) " " $2 "\n" }
			END { for (i = 0; i < rounds; i++) { s = lines; gsub("@", i, s); printf "%s", s } }' \
			/tmp/thousand
		echo end
	} | twheel restore w
	has "^timers +$count pending, $count of them ready" "$(twheel stat w)"
}

run_tests
