#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Dump and restore.

# shellcheck source=selftests/include/tool.sh
. ../tool.sh

MAX_KEY=18446744073709551615
# A file system of one page.
DISK=/tmp/disk

after_each()
{
	clean_up
	umount $DISK 2>/dev/null
	rm -rf /tmp/dump* $DISK
}

# Version 1.0.0 wrote this. Never edit it.
dump_by_1_0_0()
{
	cat <<-END
		twheel-dump 1
		# twheel create jobs --tick 10ms --clock monotonic --slots 60,60,24 --direct-keys 4194304 --max-timers 100
		0 2030-01-31T12:00:00.020916609Z
		17 2030-01-31T12:10:00.048053521Z lease 1m
		18 2030-01-31T13:00:00.075526785Z every 1h30m250ms
		4194304 2030-02-02T12:00:00.149669140Z
		18446744073709551615 2030-02-07T12:00:00.177034836Z every 10us
		19 never
		20 never lease 250ms
		end
	END
}

# dump_of COUNT: that many timers, all overdue.
dump_of()
{
	echo 'twheel-dump 1'
	seq "$1" | sed 's/$/ 2020-01-01T00:00:00Z/'
	echo end
}

test_a_dump_by_1_0_0_restores_whole()
{
	set_clock '2030-01-31 12:05:00'
	dump_by_1_0_0 | sed -n 's/^# //p' | sh
	dump_by_1_0_0 | twheel restore jobs
	same "0 17 18 4194304 $MAX_KEY 19 20" "$(keys jobs)"
	has '^17 [0-9]+ in [345]m.* lease 1m$' "$(twheel get jobs 17)"

	# On the wall clock, every deadline comes back to the nanosecond.
	twheel create wall --clock realtime
	dump_by_1_0_0 | twheel restore wall
	same "$(dump_by_1_0_0 | tail -n +3)" "$(twheel dump wall | tail -n +3)"
}

test_a_dump_has_its_time_and_the_settings()
{
	settings='--tick 2s --clock manual --slots 60,24 --direct-keys 9 --max-timers 7 --no-cells'
	set_clock '2030-01-31 12:00:00'
	# shellcheck disable=SC2086
	twheel create w $settings --mode 666
	chmod 640 /dev/twheel-w
	chown user:77 /dev/twheel-w
	twheel dump w >/tmp/dump
	has '^twheel-dump 2 made 2030-01-31T12:0[0-9:.]{14}Z$' "$(head -n 1 /tmp/dump)"
	same "# twheel create w $settings --mode 640 --owner user:77" "$(grep '^#' /tmp/dump)"
}

test_an_owners_name_cannot_run_in_the_shell()
{
	cp /etc/passwd /tmp/dump-passwd
	echo 'a;b:x:55:55::/:/bin/sh' >>/etc/passwd
	twheel create w --owner 'a;b'
	twheel dump w >/tmp/dump
	cat /tmp/dump-passwd >/etc/passwd
	has ' --owner 55:root$' "$(cat /tmp/dump)"
}

test_a_dump_crosses_a_reload_in_wall_time()
{
	set_clock '2030-01-31 12:00:00'
	twheel create w --tick 10ms
	twheel add w $MAX_KEY 1h --every 1m30s
	twheel add w 2 never --lease 1s
	twheel add w 3 1s
	twheel dump w >/tmp/dump
	reload_module
	set_clock '2030-01-31 12:10:00'

	sed -n 's/^# //p' /tmp/dump | sh
	sed 's/$/\r/' /tmp/dump | twheel restore w
	has '^3 -?[0-9]+ 1$' "$(twheel take w -n 1 --timeout 0)"
	has "^$MAX_KEY [0-9]+ in (49|50)m.* every 1m30s$" "$(twheel ls w)"
	has '^2 [0-9]+ never lease 1s$' "$(twheel ls w)"
	has 'tick 10ms' "$(twheel list)"
}

test_a_restore_before_the_clock_is_set()
{
	set_clock '2030-01-31 12:00:00'
	twheel create w
	twheel create wall --clock realtime
	twheel add wall 1 --at 2030-01-31T12:10:00Z
	twheel dump wall -o /tmp/dump
	twheel clear wall

	set_clock '1970-01-12 00:00:00'
	exits 2 'clock says 1970-01-12.*from 2030-01-31.*nothing was restored' twheel restore w </tmp/dump
	dump_by_1_0_0 | exits 2 'clock says 1970-01-12.*nothing was restored' twheel restore w
	same '' "$(keys w)"
	twheel restore wall </tmp/dump
	set_clock '2030-01-31 12:00:00'
	has '^1 1896091800000000000 in (9|10)m' "$(twheel ls wall)"
}

test_a_clock_that_is_never_set_still_restores_its_own_dumps()
{
	set_clock '1970-01-12 00:00:00'
	twheel create w
	twheel add w 1 1h
	twheel dump w -o /tmp/dump
	twheel restore w </tmp/dump
	sed '1s/ 2 .*/ 1/' /tmp/dump | twheel restore w
}

test_a_failed_restore_changes_nothing()
{
	twheel create w --clock manual --max-timers 2000
	twheel add w 5 1h
	dump_of 9 | sed '8s/Z/Q/' | exits 2 'line 8: .*zone.*nothing was restored' twheel restore w
	dump_of 9 | head -n 6 | exits 2 'line 7: the dump is cut short' twheel restore w
	dump_of 9 | tr '\n' '\r' | exits 2 'line 1: .*bare CR' twheel restore w
	dump_of 2001 | exits 2 'the wheel is full' twheel restore w
	same '5 3600000000000 in 1h' "$(twheel ls w)"
	dump_of 2000 | twheel restore w
	same 2000 "$(twheel take w --timeout 0 | wc -l)"
}

test_times_with_a_space_or_a_leap_second()
{
	twheel create w --clock realtime
	printf 'twheel-dump 1\n1 2099-12-31 23:59:60Z lease 1m\nend\n' | twheel restore w
	twheel add w 2 --at '2099-12-31 23:59:60Z'
	same '1 2100-01-01T00:00:00.000000000Z lease 1m
2 2100-01-01T00:00:00.000000000Z' "$(twheel dump w | grep '^[0-9]')"
}

test_a_failed_dump_keeps_the_old_file()
{
	mkdir $DISK
	mount -t tmpfs -o size=1 disk $DISK
	twheel create w
	twheel add w 1 1h
	twheel dump w -o $DISK/dump
	before=$(cat $DISK/dump)
	twheel add w 2 2h
	exits 2 'No space left.*it is unchanged' twheel dump w -o $DISK/dump
	exits 2 'no such wheel' twheel dump other -o $DISK/dump
	exits 2 'No space left' twheel remove w --dump $DISK/dump
	same "$before" "$(cat $DISK/dump)"
	same dump "$(ls $DISK)"
	same '1 2' "$(keys w)"
}

test_a_dump_keeps_the_files_mode_and_links()
{
	twheel create w
	(umask 027 && twheel dump w -o /tmp/dump)
	same 640 "$(stat -c %a /tmp/dump)"
	chown user:user /tmp/dump
	ln -s dump /tmp/dump-link
	twheel add w 1 never
	twheel dump w -o /tmp/dump-link
	same '640 user:user' "$(stat -c '%a %U:%G' /tmp/dump)"
	has '^1 never$' "$(cat /tmp/dump)"
	mkfifo /tmp/dump-pipe
	exits 2 'not a regular file' twheel dump w -o /tmp/dump-pipe
}

test_remove_dumps_and_create_restores()
{
	twheel create w --clock realtime --owner user --mode 640
	twheel add w 1 1h --lease 1m
	silently twheel remove w --dump /tmp/dump
	has ' --mode 640 --owner user:root$' "$(cat /tmp/dump)"
	exits 2 'cannot read /tmp/dump-none' twheel create w --restore /tmp/dump-none
	head -n 3 /tmp/dump >/tmp/dump-short
	exits 2 'dump-short, line 4: the dump is cut short' twheel create w --restore /tmp/dump-short
	silently twheel list

	silently twheel create w --restore /tmp/dump
	same 1 "$(keys w)"
	twheel cancel w 1
	exits 0 'was not restored' twheel create w --if-absent --restore /tmp/dump
	same '' "$(keys w)"
}

test_remove_dumps_what_was_added_until_the_name_went()
{
	twheel create w
	mkfifo /tmp/dump-pipe
	twheel restore w </tmp/dump-pipe &
	adder=$!
	exec 3>/tmp/dump-pipe
	eventually says '^users +1$' twheel stat w
	twheel remove w --dump /tmp/dump 3>&- &
	# Stopped, so that a slow machine cannot use up the time that it waits for.
	while [ -e /dev/twheel-w ]; do kill -0 $!; done
	kill -STOP $!
	dump_of 1 >&3
	exec 3>&-
	wait $adder
	kill -CONT $!
	wait $!
	has '^1 20(19|20)-' "$(cat /tmp/dump)"
}

test_a_million_timers_restore()
{
	count=$((1000000 / ${TWHEEL_SLOWDOWN:-1}))
	twheel create w
	# The guest's seq and sed would take longer than the restore.
	dump_of 1000 | grep Z >/tmp/dump
	{
		echo 'twheel-dump 1'
		awk -v rounds=$((count / 1000)) '{ lines = lines "@" sprintf("%04d", $1) " " $2 "\n" }
			END { for (i = 0; i < rounds; i++) { s = lines; gsub("@", i, s); printf "%s", s } }' \
			/tmp/dump
		echo end
	} | twheel restore w
	has "^timers +$count pending, $count of them ready" "$(twheel stat w)"
}

run_tests
