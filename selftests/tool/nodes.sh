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
	remove_wheels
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
	exits 2 '^twheel: w217: ' in_container twheel add w217 7 1s
	twheel create w217
	twheel add w217 8 1h
	same '' "$(twheel ls w760)"
}

test_the_major_can_be_fixed()
{
	reload_module major=60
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

run_tests
