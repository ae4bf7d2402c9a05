#!/bin/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# The guest's first process: load the module, run /command, and unload it again.

/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin LD_LIBRARY_PATH=/usr/lib
mkdir -p /dev /proc /sys /tmp /etc
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tracefs trace /sys/kernel/tracing
mount -t debugfs debug /sys/kernel/debug
exec </dev/console >/dev/console 2>&1
ln -s /proc/self/fd /dev/fd
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
chmod 755 /
chmod 1777 /tmp
printf 'root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n' >/etc/passwd
printf 'root:x:0:\nuser:x:1000:\n' >/etc/group
ip link set lo up

# Warnings go to the console, where the host looks for them; but not that of the taint.
echo "twheel-vm: start $(uname -r)"
insmod /twheel.ko && dmesg -c >/dev/null && dmesg -n 5 && setsid -c sh /command
status=$?

# io_uring lets go of its files some time after a process has ended.
for _ in 1 2 3 4 5; do
	rmmod twheel 2>/dev/null && break
	sleep 1
done
[ ! -e /dev/twheel ] || echo "BUG: twheel cannot be unloaded"

if [ -e /sys/kernel/debug/kmemleak ]; then
	# It reports only what is five seconds old, and only on a second scan.
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	sed 's/^/kmemleak: /' /sys/kernel/debug/kmemleak
fi
echo "twheel-vm: exit $status"
poweroff -f
