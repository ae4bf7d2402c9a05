#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Device nodes: a container's copies of them, and advice when one cannot be opened.

# shellcheck source=selftests/include/tool.sh
. ../tool.sh

# keep_node NAME: copy a wheel's node, as a container's runtime does.
keep_node()
{
	mkdir -p /dev/container
	cp -a "/dev/twheel-$1" /dev/container
}

in_container()
{
	unshare -m sh -c 'mount --bind /dev/container /dev && exec "$@"' sh "$@"
}

# device_number NAME
device_number()
{
	cat "/sys/class/twheel/twheel-$1/dev"
}

after_each()
{
	clean_up
	rm -rf /dev/container
}

test_a_kept_node_works_again_after_a_reload()
{
	twheel create jobs --clock manual
	keep_node jobs
	reload_module
	twheel create billing
	twheel create jobs --clock manual
	in_container twheel add jobs 7 1s
	same '7 1000000000 in 1s' "$(twheel ls jobs)"
	same '' "$(twheel ls billing)"
}

# The hashes of these two names are equal.
test_a_kept_node_never_leads_to_another_name()
{
	twheel create w217
	number=$(device_number w217)
	keep_node w217
	reload_module
	twheel create w760
	same "$number" "$(device_number w760)"
	exits 2 'twheel-w217 is left from a wheel or a module that is gone' in_container twheel add w217 7 1s
	twheel create w217
	twheel add w217 8 1h
	same '' "$(twheel ls w760)"
}

test_the_major_can_be_fixed()
{
	rmmod twheel
	insmod /twheel.ko major=60
	twheel create w
	has '^60:' "$(device_number w)"
	twheel add w 1 1h
	reload_module
}

test_uevents_carry_no_mode_or_owner()
{
	twheel create w --mode 666
	same 666 "$(stat -c %a /dev/twheel-w)"
	same 'MAJOR MINOR DEVNAME' "$(cut -d = -f 1 /sys/class/twheel/twheel-w/uevent | xargs)"
}

test_a_deleted_node_is_explained()
{
	twheel create w --clock manual
	twheel add w 1 1s
	rm /dev/twheel-w
	exits 0 'w: its node has been deleted' twheel list
	exits 2 '/dev/twheel-w has been deleted' twheel ls w
	twheel ls w 2>&1 | sed 's/.*"sudo \(.*\)".*/\1/' | sh
	same '1 1000000000 in 1s' "$(twheel ls w)"
	twheel remove w 2>/dev/null
	[ ! -e /dev/twheel-w ]
}

test_a_private_dev_is_explained()
{
	twheel create w
	private='mount -t tmpfs dev /dev && exec twheel'
	exits 2 'own /dev.*BindPaths=/dev/twheel-w".*--device' unshare -m sh -c "$private ls w"
	for command in 'create other' 'remove w' list; do
		exits 2 'own /dev.*BindPaths=/dev/twheel"' unshare -m sh -c "$private $command"
	done
}

run_tests
