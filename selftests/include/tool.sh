# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the tests of the tool have in common. They run in the guest, as root.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

remove_wheels()
{
	local device

	for device in /sys/class/twheel/twheel-*; do
		[ ! -e "$device" ] || twheel remove "${device##*/twheel-}" 2>/dev/null
	done
}

# reload_module [PARAMETER]...
reload_module()
{
	remove_wheels
	rmmod twheel
	insmod /twheel.ko "$@"
}

after_each()
{
	remove_wheels
}
