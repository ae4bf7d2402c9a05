#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the module for unusual kernels, and from an unusual path. BUILD is the build directory.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=selftests/include/tap.sh
. "$top/selftests/include/tap.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MAKELEVEL
# A kernel's build looks for LLVM's programs under their plain names.
PATH=$(llvm-config-22 --bindir):$PATH:/usr/sbin:/sbin
find_kernel 6.1

# checkout DIR: copy the sources there, since "make module" builds in the tree.
checkout()
{
	mkdir "$1"
	git -C "$top" ls-files -z --cached --others --exclude-standard |
		tar -c -C "$top" --null --ignore-failed-read -T - | tar -x -C "$1"
}

# one_message PATTERN COMMAND...: it fails, and says only that besides make's own last words.
one_message()
{
	local output

	! output=$("${@:2}" 2>&1) || fail "'${*:2}' succeeded"
	output=$(grep -vE '^make(\[[0-9]+\])?: \*\*\* \[' <<<"$output")
	has "$1" "$output"
	same 1 "$(wc -l <<<"$output")"
}

# Variables on the command line override those in the kernel's makefile.
test_an_old_kernel_gets_one_message()
{
	local version

	checkout "$scratch/old"
	for version in 4.19 5.10 6.0; do
		one_message "twheel needs Linux 6.1 or later, and these headers are for $version" \
			make -s -C "$scratch/old" module KDIR="$kernel_build" \
			VERSION="${version%.*}" PATCHLEVEL="${version#*.}"
	done
}

# dkms_build RELEASE: for a kernel whose makefile only creates the file.
dkms_build()
{
	# shellcheck disable=SC2016
	unshare --map-root-user --mount sh -c 'mount --bind "$0" /var/lib/dkms && exec "$@"' \
		"$scratch/dkms" dkms build "twheel/$(basename "$scratch"/root/usr/src/* | cut -d - -f 2)" \
		-k "$1" --sourcetree "$scratch/root/usr/src" --kernelsourcedir "$scratch/kernel"
}

test_dkms_skips_only_old_kernels()
{
	local release

	quietly make -C "$top" install-dkms DESTDIR="$scratch/root"
	mkdir -p "$scratch/dkms" "$scratch/kernel/include"
	# shellcheck disable=SC2016
	printf 'all clean:\n\ttouch $(M)/twheel.ko\n' >"$scratch/kernel/Makefile"
	for release in 4.19.0-27-amd64 5.10.0-36-amd64 5.16.1 6.0.19; do
		exits 77 'should not be built' dkms_build $release
	done
	for release in 6.1.0-40-amd64 6.10.1 7.0.0 10.0.0; do
		exits 0 'Building module' dkms_build $release
	done
}

test_a_space_in_the_path_is_named()
{
	local dir="$scratch/my projects" cause='path that contains a space or a colon: .*/my projects'

	checkout "$dir"
	one_message "$cause" make -s -C "$dir" module KDIR="$kernel_build"
	one_message "$cause" "$dir/selftests/vm/boot.sh" 6.1 "$scratch" true
	quietly make -C "$dir" -j"$(nproc)" CFLAGS=-O0 install-userspace DESTDIR="$dir/root"
}

# builds_for_clang_kernel NAME VARIABLE=VALUE: prepare a small kernel with that toolchain. Its
# symbols are unknown, since it is not compiled.
builds_for_clang_kernel()
{
	local kernel=$BUILD/toolchains/$1 source

	source=$("$vm/fetch.sh" debug)/root
	printf 'CONFIG_%s=y\n' 64BIT SMP MODULES PROC_FS SYSFS HIGH_RES_TIMERS >"$scratch/config"
	quietly make -C "$source" O="$kernel" "$2" KCONFIG_ALLCONFIG="$scratch/config" allnoconfig
	quietly make -C "$kernel" -j"$(nproc)" "$2" modules_prepare

	checkout "$scratch/$1"
	quietly make -C "$scratch/$1" -j"$(nproc)" module KDIR="$kernel" KBUILD_MODPOST_WARN=1 KCFLAGS=-Werror
	has 'clang version' "$(readelf -p .comment "$scratch/$1/twheel.ko")"
}

test_a_kernel_built_with_clang()
{
	builds_for_clang_kernel clang-kernel CC=clang
}

test_a_kernel_built_with_all_of_llvm()
{
	builds_for_clang_kernel llvm-kernel LLVM=1
}

set +e
run_tests
