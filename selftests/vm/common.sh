# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
#
# What the scripts that run on the host have in common.

set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
vm=$top/selftests/vm
cache=${TWHEEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/twheel}

say()
{
	printf 'twheel: %s\n' "$*" >&2
}

die()
{
	say "$@"
	exit 1
}

on_debian()
{
	grep -qsx 'ID=debian' /etc/os-release
}

# quietly COMMAND...: show a command's output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1) || die "'$*' failed:"$'\n'"$(tail -n 40 <<<"$output")"
}

# find_kernel KERNEL: set arch, kernel_dir, kernel_build and kernel_image, for one of
# fetch.sh's names or for the path of a kernel tree that has been built.
find_kernel()
{
	arch=amd64
	[ "$1" != arm64 ] || arch=arm64
	if [[ $1 == */* ]]; then
		kernel_dir=$1 kernel_build=$1 kernel_image=$1/arch/x86/boot/bzImage
		[ -f "$kernel_image" ] || die "$kernel_image is missing: KDIR must be a built x86-64 kernel tree"
	else
		kernel_dir=$("$vm/fetch.sh" "$1")
		kernel_build=$kernel_dir/build kernel_image=$kernel_dir/vmlinuz
	fi
}

# module_dir KERNEL: where the module is built for it.
module_dir()
{
	echo "$top/build/kernels/${1//\//_}"
}
