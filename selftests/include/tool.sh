# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the tests of the tool have in common. They run in the guest, as root.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

# Central Europe, written out so that it needs no zone files.
# shellcheck disable=SC2034
ZONE=CET-1CEST,M3.5.0,M10.5.0/3

# silently COMMAND...: it succeeds and prints nothing.
silently()
{
	local output

	output=$("$@" 2>&1) || fail "'$*' failed: $output"
	same '' "$output"
}

# eventually COMMAND...: it succeeds within some minutes. The limit is only for hangs.
eventually()
{
	for _ in $(seq 1200); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.1
	done
	fail "'$*' never succeeded: $("$@" 2>&1)"
}

# says PATTERN COMMAND...
says()
{
	local pattern="$1"

	shift
	"$@" | grep -E -- "$pattern"
}

# keys NAME: the keys that are pending, earliest first, on one line.
keys()
{
	{ twheel ls "$1" || echo failed; } | cut -d ' ' -f 1 | xargs
}

# set_clock UTC-TIME: step the wall clock until the test ends.
set_clock()
{
	[ -e /tmp/true-time ] || date +%s >/tmp/true-time
	date -u -s "$1" >/dev/null
}

remove_wheels()
{
	local device

	for device in /sys/class/twheel/twheel-*; do
		[ ! -e "$device" ] || twheel remove "${device##*/twheel-}" 2>/dev/null
	done
}

reload_module()
{
	remove_wheels
	rmmod twheel
	insmod /twheel.ko
}

clean_up()
{
	remove_wheels
	[ ! -e /tmp/true-time ] || date -s "@$(cat /tmp/true-time)" >/dev/null
	rm -f /tmp/true-time
}

after_each()
{
	clean_up
}
