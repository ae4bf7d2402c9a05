#!/bin/bash
# SPDX-License-Identifier: MIT
#
# boot.sh [OPTION]... KERNEL ROOT COMMAND: build the module, and run a shell command in a
# VM that has it loaded and the files of the directory ROOT. Succeeds only if the command
# does, in time, and the kernel complains of nothing.
#
#   -c       counted time: a nanosecond is an instruction, and idle time is skipped
#   -i       interactive
#   -k FILE  load this module instead
#   -m MIB   memory
#   -p N     processors
#   -t SECS  time limit

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/common.sh"

counted='' interactive='' module='' memory=2048 cpus=2 limit=600
while getopts cik:m:p:t: option; do
	case $option in
	c) counted=1 ;;
	i) interactive=1 ;;
	k) module=$OPTARG ;;
	m) memory=$OPTARG ;;
	p) cpus=$OPTARG ;;
	t) limit=$OPTARG ;;
	*) exit 2 ;;
	esac
done
shift $((OPTIND - 1))
kernel=$1 files=$2 command=$3

find_kernel "$kernel"
if [ -z "$module" ]; then
	module=$(module_dir "$kernel")/twheel.ko
	"$vm/kmake.sh" "$kernel" "$(dirname "$module")" >&2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make_initramfs()
{
	local root=$work/root busybox

	if on_debian; then
		busybox=$("$vm/fetch.sh" "busybox-$arch")/busybox
	else
		busybox=$(command -v busybox)
	fi
	cp -a "$files" "$root"
	install -D "$busybox" "$root/bin/busybox"
	install "$vm/init.sh" "$root/init"
	install -m 644 "$module" "$root/twheel.ko"
	echo "$command" >"$root/command"

	# Programs for other architectures are static, and ldd passes over them.
	find "$root" -type f -perm -u+x -exec env LD_LIBRARY_PATH="$root/usr/lib" ldd {} + 2>/dev/null |
		grep -oP '(=> |^\t)\K/\S+' | grep -v "^$root" | sed 's|/\./|/|g' |
		sort -u >"$work/libraries" || true
	# The loader's cache leads to those outside its own directories, such as a compiler's.
	xargs cp -L --parents -t "$root" /etc/ld.so.cache <"$work/libraries"
	chmod -R a+rX "$root"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"
}

make_initramfs

if [ "$arch" = arm64 ]; then
	qemu=(qemu-system-aarch64 -M virt -cpu cortex-a76) console=ttyAMA0
else
	qemu=(qemu-system-x86_64) console=ttyS0
fi
if [ -n "$counted" ]; then
	qemu+=(-accel tcg -icount "shift=0,sleep=off" -rtc clock=vm)
elif [ "$arch" = amd64 ] && [ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
	# Without those flags /dev/kvm can exist and still hang the guest.
	qemu+=(-accel kvm -cpu host)
else
	qemu+=(-accel tcg)
fi
qemu+=(-m "$memory" -smp "$cpus" -nic none -no-reboot -display none -monitor none
	-kernel "$kernel_image" -initrd "$work/initramfs"
	-append "console=$console quiet panic=-1 panic_on_warn=1 oops=panic softlockup_panic=1")

if [ -n "$interactive" ]; then
	"${qemu[@]}" -chardev stdio,id=console,signal=off -serial chardev:console
	exit
fi

timeout --foreground "$limit" "${qemu[@]}" -serial stdio </dev/null | sed -u 's/\r//g' |
	tee "$work/console" | sed -un '/^twheel-vm: start/,${/^twheel-vm: /d; /reboot: Power down/d; p}' ||
	die "the VM failed, or was still running after $limit s"

if ! grep -q '^twheel-vm: start' "$work/console"; then
	cat "$work/console"
	die "the VM did not boot"
fi
complaints='BUG:|WARNING:|UBSAN:|ODEBUG:|kmemleak:|Kernel panic|rcu.*stall|blocked for more than'
complaint=$(sed -En "/^twheel-vm: start/,\$ { /$complaints/ { p; q } }" "$work/console")
[ -z "$complaint" ] || die "the kernel's log is not clean: $complaint"
grep -qx 'twheel-vm: exit 0' "$work/console" || die "the command failed in the VM"
