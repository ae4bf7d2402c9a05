#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The tool's commands on wheels and timers, as root and as an ordinary user.

# shellcheck source=selftests/include/tool.sh
. ../tool.sh

MAX_KEY=18446744073709551615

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
	exits 2 'json takes no value' twheel ls w --json=yes
	exits 2 'ls does not take --count' twheel ls w -n 1
	exits 2 'not both' twheel ls w --json --table
	exits 2 'usage: twheel add' twheel add w 1 1s --at @5
	exits 2 'usage: twheel run' twheel run w --
	exits 2 'usage: twheel run' twheel run w head -n 1
	exits 2 '1 to 65535' twheel run w --max-attempts 0 -- true
	exits 2 'no such user' twheel create w --owner nobody-here
	exits 2 'no such group' twheel create w --owner user:nobody-here
	exits 2 'minutes or months' twheel add w 1 2M
	exits 2 'from 10us to 1h' twheel create w --tick 1us
	exits 2 'monotonic, boottime, realtime or manual' twheel create w --clock wall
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

test_create_with_an_owner()
{
	twheel create a --owner user
	twheel create b --owner :user --mode 660
	twheel create c --owner 7:8
	same '600 1000:0 660 0:1000 600 7:8' "$(stat -c '%a %u:%g' /dev/twheel-[abc] | xargs)"
	as_user twheel add a 1 1h
	exits 2 'try sudo' as_user twheel create d --owner root
}

test_create_if_absent()
{
	silently twheel create w --if-absent --clock manual
	twheel add w 1 1s
	silently twheel create w --if-absent --clock manual
	for option in --tick=1s --clock=monotonic --clock=realtime; do
		exits 0 'exists already with other settings' twheel create w --if-absent $option
	done
	silently twheel create w --if-absent --mode 600 --owner root:root
	for option in --mode=666 --owner=user --owner=:user; do
		exits 0 'another mode or owner' twheel create w --if-absent $option
	done
	same '1 1000000000 in 1s' "$(twheel ls w)"
}

test_remove_warns_of_timers_and_users()
{
	twheel create w
	silently twheel remove w
	twheel create w
	twheel add w 1 1h
	same 'twheel: w: removed with 1 timer pending' "$(twheel remove w 2>&1)"
	twheel create w
	exits 0 'removed while open in 1 other place.*twheel clear' twheel remove w 3</dev/twheel-w
}

test_permissions()
{
	twheel create private
	twheel create readable --mode 644 --clock manual
	twheel create public --mode 666
	twheel add readable 1 0s
	exits 2 'try sudo' as_user twheel create mine
	exits 2 'try sudo' as_user twheel remove public
	exits 2 'permission denied' as_user twheel ls private
	prints '1 0 due' twheel get readable 1
	prints '1 0 due' twheel ls readable
	exits 0 '^timers +1 pending, 1 of them ready$' as_user twheel stat readable
	exits 0 '^1 [0-9-]{10}T[0-9:.]{18}Z$' as_user twheel dump readable
	for command in 'add readable 2 1s' 'move readable 1 1s' 'renew readable 1 1s' \
		'cancel readable 1' 'clear readable' 'take readable' 'run readable -- true' \
		'restore readable'; do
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
	exits 1 '^4 4000000000 1$' twheel take w -n 2 --timeout 0
}

test_take_flushes_and_stops_with_its_reader()
{
	twheel create w
	twheel add w 1 10ms
	twheel add w 2 1h
	has '^1 [0-9]+ 1$' "$(twheel take w | head -n 1)"
	twheel get w 2 >/dev/null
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

test_stat_shows_the_backlog_and_the_users()
{
	twheel create w --clock manual
	twheel add w 1 1s
	twheel advance w 91s
	exits 0 '^behind +1m30s$' twheel stat w
	exits 0 '^users +0$' twheel stat w
	exits 0 '"oldest_event_ns":"90000000000","users":1,' twheel stat w --json 3</dev/twheel-w
}

test_the_table_shows_each_state()
{
	twheel create w --clock manual
	twheel add w 1 0 --lease 1s
	twheel add w 2 0 --lease 1m
	twheel take w -n 2 >/dev/null
	twheel add w 3 2s
	twheel add w 40000 1h --every 1d
	twheel add w 5 never --lease 1m
	twheel advance w 2.5s
	same '  KEY  DUE                       IN             REPEATS       STATE
    1  1s                        -              lease 1s      due, attempt 2
    3  2s                        -              -             due
    2  1m                        58s            lease 1m      running, attempt 1
40000  1h                        59m58s         every 1d      waiting
    5  never                     -              lease 1m      parked' "$(twheel ls w --table)"
	same '2 60000000000 in 57.5s lease 1m' "$(twheel get w 2)"
	has '"lease_ns":"60000000000","attempts":1,"running":true\}$' "$(twheel get w 2 --json)"
	has '"attempts":1,"running":false\}$' "$(twheel get w 1 --json)"
}

test_the_table_has_local_dates()
{
	export TZ=$ZONE
	twheel create wall --clock realtime
	twheel add wall 1 --at 2099-07-01T07:00:00Z
	exits 0 '^  1  2099-07-01 09:00:00 CEST  [0-9]+d' twheel ls wall --table
	exits 0 '"time":"2099-07-01T07:00:00.000000000Z"' twheel ls wall --json
	twheel create w
	printf 'twheel-dump 1\n1 2099-07-01T07:00:30Z\nend\n' | twheel restore w
	exits 0 '^  1  2099-07-01 09:00:[23][0-9] CEST ' twheel ls w --table
}

run_tests
