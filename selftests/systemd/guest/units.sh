#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The recipe of docs/jobs.md, under systemd and udevd. The tests run in order, each on what the
# last has left.
#
# systemd is process 1 of a PID namespace. So it can be shut down and booted again, with the
# files that it left, while this script looks on.

# shellcheck source=selftests/include/tool.sh
. ../tool.sh

UNITS=/etc/systemd/system
DUMP=/var/lib/twheel/jobs.dump

# Each boot empties /tmp.
mkdir -m 777 /notes

after_each()
{
	:
}

systemd_pid()
{
	local parent

	read -r parent </notes/unshare.pid
	tr -d ' ' <"/proc/$parent/task/$parent/children"
}

inside()
{
	/usr/bin/nsenter --target "$(systemd_pid)" --mount --pid --cgroup "$@"
}

boot()
{
	mkdir -p /sys/fs/cgroup/machine
	sh -c 'echo 0 >/sys/fs/cgroup/machine/cgroup.procs; exec "$@"' sh \
		/usr/bin/unshare --pid --fork --mount-proc --cgroup sh -c '
		umount /sys/fs/cgroup
		mount -t cgroup2 cgroup /sys/fs/cgroup
		mount -t tmpfs run /run
		mount --bind /dev/null /dev/console
		exec env -i container=other /lib/systemd/systemd --unit=multi-user.target' >/dev/null 2>&1 &
	echo $! >/notes/unshare.pid
	eventually says '^(running|degraded)$' inside systemctl is-system-running
}

is_down()
{
	! grep -q 'populated 1' /sys/fs/cgroup/machine/cgroup.events
}

# Nothing that is in the kernel survives.
lose_power()
{
	eventually is_down
	find /sys/fs/cgroup/machine -depth -type d -exec rmdir {} +
	remove_wheels
	rmmod twheel
}

# has_run KEY
has_run()
{
	inside journalctl --no-pager -t twheel | grep "job $1, attempt 1, as jobs$"
}

# add_as_a_member KEY ARGUMENT...
add_as_a_member()
{
	as_user twheel add jobs "$@"
}

# run_a_job KEY
run_a_job()
{
	add_as_a_member "$1" 0 --lease 1m
	eventually has_run "$1"
	eventually says 'not pending' sh -c "twheel get jobs $1 2>&1"
}

# node_of NAME
node_of()
{
	inside udevadm settle
	stat -c '%a %U:%G' "/dev/twheel-$1"
}

# put FILE DESTINATION
put()
{
	mkdir -p "${2%/*}"
	cat "$1" >"$2"
}

install_the_recipe()
{
	echo 'jobs:x:900:900::/:/bin/false' >>/etc/passwd
	echo 'jobs:x:900:user' >>/etc/group
	put /recipe/jobs.conf /etc/twheel/jobs.conf
	put /recipe/run-job /usr/local/bin/run-job
	chmod +x /usr/local/bin/run-job
	put /recipe/jobs-worker.service $UNITS/jobs-worker.service
}

test_it_boots()
{
	mkdir -p /run /var/log /var/tmp
	echo ID=debian >/etc/os-release
	echo 0123456789abcdef0123456789abcdef >/etc/machine-id
	# These tests restart a unit more often than people do.
	echo DefaultStartLimitIntervalSec=0 >>/etc/systemd/system.conf
	# Nobody logs in.
	for unit in getty.target console-getty.service systemd-logind.service; do
		ln -s /dev/null $UNITS/$unit
	done
	put /twheel.ko "/lib/modules/$(uname -r)/updates/twheel.ko"
	/sbin/depmod 2>/dev/null
	install_the_recipe
	boot
	inside systemctl --quiet is-active systemd-udevd
	silently inside systemd-analyze verify --man=no twheel@jobs.service \
		twheel-dump@jobs.service twheel-dump@jobs.timer
}

test_udev_leaves_the_mode_and_the_owner_alone()
{
	twheel create a --mode 666 --owner user:user
	same '666 user:user' "$(node_of a)"
	exits 0 'TAGS=:systemd:' inside udevadm info /dev/twheel-a
	chmod 600 /dev/twheel-a
	chown jobs:root /dev/twheel-a
	for action in change add; do
		inside udevadm trigger --action=$action --subsystem-match=twheel
		same '600 jobs:root' "$(node_of a)"
	done
	twheel remove a
}

test_a_change_before_udev_sees_the_node_holds()
{
	inside udevadm control --stop-exec-queue
	twheel create a --mode 666 --owner jobs:jobs
	chmod 640 /dev/twheel-a
	chown user:user /dev/twheel-a
	inside udevadm control --start-exec-queue
	same '640 user:user' "$(node_of a)"
	exits 0 'TAGS=:systemd:' inside udevadm info /dev/twheel-a
	twheel remove a
}

test_the_recipe_runs_a_job()
{
	inside systemctl --quiet enable --now twheel@jobs jobs-worker
	same '660 jobs:jobs' "$(node_of jobs)"
	run_a_job 1
	add_as_a_member 20 --at 2099-01-31T09:00:00Z --lease 1m
	add_as_a_member 21 --at 2099-02-01T09:00:00Z --every 1d
	twheel dump jobs | tail -n +2 >/notes/expected
}

has_its_jobs()
{
	same "$(cat /notes/expected)" "$(twheel dump jobs | tail -n +2)"
}

test_ls_is_a_table_on_a_terminal()
{
	exits 0 '^ 20  2099-01-31 09:00:00 UTC .* lease 1m +waiting' \
		inside script --quiet --command 'twheel ls jobs' /dev/null </dev/null
}

test_jobs_cross_a_reload_of_the_module()
{
	inside systemctl stop twheel@jobs
	exits 3 '^inactive$' inside systemctl is-active twheel-dump@jobs.timer
	/sbin/modprobe -r twheel
	[ ! -e /dev/twheel ]
	inside systemctl start jobs-worker
	has_its_jobs
	run_a_job 2
}

test_a_stop_lets_the_running_job_finish()
{
	echo 'touch /notes/begun; while [ -e /notes/hold ]; do sleep 0.1; done' >>/usr/local/bin/run-job
	touch /notes/hold
	add_as_a_member 3 0 --lease 1m
	eventually test -e /notes/begun
	inside systemctl stop --no-block twheel@jobs
	eventually says '^deactivating$' inside systemctl is-active jobs-worker
	rm /notes/hold
	eventually says '^inactive$' inside systemctl is-active twheel@jobs
	put /recipe/run-job /usr/local/bin/run-job
	inside systemctl start jobs-worker
	has_its_jobs
}

test_a_damaged_dump_is_left_alone()
{
	inside systemctl stop twheel@jobs
	sed -i '$d' $DUMP
	before=$(cat $DUMP)
	exits 1 'dependency job for jobs-worker.service failed' inside systemctl start jobs-worker
	eventually says 'jobs.dump, line 5: the dump is cut short' inside journalctl -t twheel
	[ ! -e /dev/twheel-jobs ]
	exits 3 '^inactive$' inside systemctl is-active twheel-dump@jobs.timer
	twheel create jobs
	exits 1 'dependency job' inside systemctl start twheel-dump@jobs
	twheel remove jobs
	same "$before" "$(cat $DUMP)"
	echo end >>$DUMP
	inside systemctl start jobs-worker
	has_its_jobs
}

test_a_stop_that_cannot_dump_keeps_the_wheel()
{
	add_as_a_member 22 never
	mv $DUMP /notes/last.dump
	mkdir $DUMP
	inside systemctl stop twheel@jobs
	exits 0 '^failed$' inside systemctl is-failed twheel@jobs
	rmdir $DUMP
	cp /notes/last.dump $DUMP
	inside systemctl start jobs-worker
	twheel cancel jobs 22
	cmp /notes/last.dump $DUMP.old
	has_its_jobs
}

# in_service PROPERTY ARGUMENT...: run the tool as a service.
in_service()
{
	local property="$1"

	shift
	printf '[Service]\nType=oneshot\nStandardError=truncate:/notes/said\n%s\nExecStart=twheel %s\n' \
		"$property" "$*" >$UNITS/once.service
	inside systemctl daemon-reload
	inside systemctl start once 2>/dev/null || true
	cat /notes/said
}

test_a_sandbox_gets_the_true_cause()
{
	has 'device policy.*"DeviceAllow=/dev/twheel-jobs rw"' "$(in_service DevicePolicy=closed ls jobs)"
	has 'device policy.*"DeviceAllow=/dev/twheel rw"' "$(in_service DevicePolicy=closed create a)"
	has 'device policy.*"DeviceAllow=/dev/twheel rw"' "$(in_service DevicePolicy=closed remove a)"
	has 'own /dev.*"BindPaths=/dev/twheel-jobs"' "$(in_service PrivateDevices=yes ls jobs)"
}

test_the_sandboxed_consumer_runs_jobs()
{
	put /recipe/sandbox.conf $UNITS/jobs-worker.service.d/sandbox.conf
	inside systemctl daemon-reload
	inside systemctl restart twheel@jobs
	run_a_job 4
	worker=$(inside systemctl show --property=MainPID --value jobs-worker)
	same twheel-jobs "$(inside ls "/proc/$worker/root/dev" | grep twheel)"
}

test_jobs_cross_a_reboot()
{
	add_as_a_member 23 never
	inside systemctl --no-block start poweroff.target
	lose_power
	boot
	twheel cancel jobs 23
	has_its_jobs
	run_a_job 5
}

test_a_crash_keeps_what_the_timer_has_dumped()
{
	put /recipe/often.conf $UNITS/twheel-dump@jobs.timer.d/often.conf
	inside systemctl daemon-reload
	# Twice, to see that the timer repeats.
	for key in 24 25; do
		add_as_a_member $key never
		eventually grep "^$key never" $DUMP
	done
	kill -KILL "$(systemd_pid)"
	lose_power
	boot
	same '20 21 24 25' "$(keys jobs)"
}

run_tests
status=$?
kill -KILL "$(systemd_pid)"
eventually is_down
remove_wheels
[ $status = 0 ]
