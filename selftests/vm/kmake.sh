#!/bin/bash
# SPDX-License-Identifier: MIT
#
# kmake.sh KERNEL DIR [MAKE ARGUMENTS]: build DIR/twheel.ko for a kernel of fetch.sh's, or
# for the kernel tree whose path is given.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/common.sh"

find_kernel "$1"
out=$2
shift 2

# Older Kbuilds put objects beside their sources, so each kernel gets a tree of links.
mkdir -p "$out"
cd "$top"
sources=(Kbuild uapi/linux/twheel.h module/*.[ch] module/core/*.[ch])
for source in "${sources[@]}"; do
	[ -L "$out/$source" ] || { mkdir -p "$(dirname "$out/$source")" && ln -s "$top/$source" "$out/$source"; }
done

command=("$top/packaging/kbuild.sh" "$kernel_build" "$(realpath "$out")" -s -j"$(nproc)"
	CONFIG_DEBUG_INFO_BTF_MODULES= "$@")
[ "$arch" = amd64 ] || command+=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
unset MAKE MAKEFLAGS MFLAGS MAKELEVEL O CC CFLAGS

if [ -e "$kernel_dir/own-toolchain" ]; then
	# That toolchain's /usr covers the host's, for this command alone.
	# shellcheck disable=SC2016
	PATH=/usr/bin exec unshare --map-root-user --mount sh -c 'mount --bind "$0" /usr && exec "$@"' \
		"$kernel_dir/root/usr" "${command[@]}"
fi
exec "${command[@]}"
