#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the library and the tool as other distributions do, and run the host tests on them.
# BUILD is the build directory.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=selftests/include/tap.sh
. "$top/selftests/include/tap.sh"

cd "$top"
unset MAKEFLAGS MAKELEVEL
builds=$BUILD/toolchains

# build DIR [TARGET or VARIABLE=VALUE]...
build()
{
	quietly make -j"$(nproc)" O="$1" WERROR=1 TEST_CFLAGS=-DEMBEDDED_ONLY userspace host-programs "${@:2}"
}

# host_tests_pass DIR
host_tests_pass()
{
	local program output

	for program in "$1"/selftests/*/*; do
		# It is slow, and differs from host/engine only in a constant.
		[[ $program != */engine_tiny_chunks ]] || continue
		output=$("$program" 2>&1) || fail "$program failed:"$'\n'"$(tail -n 40 <<<"$output")"
		has '^# Totals: pass:[1-9][0-9]* fail:0 xfail:0 xpass:0 skip:0 error:0$' "$output"
	done
	has '^twheel [0-9]+\.[0-9]+\.[0-9]+$' "$("$1/bin/twheel" --version)"
	same 'beat 5' "$("$1/examples/background_thread" --embedded | tail -n 1)"
}

# stripped_archive_works DIR COMPILER...: as a distribution would ship it, it links to a program
# that has its own use for one of the library's internal names.
stripped_archive_works()
{
	local archive=$1/stripped.a internal

	internal=$(nm "$1/lib/libtwheel.a" | awk '$3 ~ /^tw_[a-z_]*$/ { name = $3 } END { print name }')
	has ^tw_ "$internal"
	strip --strip-debug -R '.gnu.lto_*' -R '.gnu.debuglto_*' -o "$archive" "$1/lib/libtwheel.a"
	same '' "$(nm -g --defined-only "$archive" | awk 'NF == 3 && $3 !~ /^(twheel_|DW\.ref\.)/')"

	echo "int $internal;" >"$1/clash.c"
	quietly "${@:2}" -pthread -Iuapi -Iuserspace/include -o "$1/linked" \
		userspace/examples/background_thread.c "$1/clash.c" "$archive"
	same 'beat 5' "$("$1/linked" --embedded | tail -n 1)"
}

test_clang()
{
	local dir=$builds/clang

	build "$dir" CC=clang-22 CXX=clang++-22 "$dir/selftests/runtimes/exceptions"
	host_tests_pass "$dir"
	stripped_archive_works "$dir" clang-22
}

# These are Ubuntu's default flags.
test_gcc_with_link_time_optimization()
{
	local dir=$builds/lto flags='-O2 -g -flto=auto -ffat-lto-objects'

	build "$dir" CFLAGS="$flags" CXXFLAGS="$flags" "$dir/selftests/runtimes/exceptions"
	host_tests_pass "$dir"
	stripped_archive_works "$dir" gcc
}

test_clang_with_link_time_optimization()
{
	local dir=$builds/clang-lto

	quietly make -j"$(nproc)" O="$dir" WERROR=1 CC=clang-22 CFLAGS='-O2 -flto' "$dir/bin/twheel"
	stripped_archive_works "$dir" gcc
}

test_musl()
{
	local dir=$builds/musl headers=$builds/kernel-headers
	local -x REALGCC=gcc

	mkdir -p "$headers"
	ln -sf /usr/include/{linux,asm-generic,"$(gcc -print-multiarch)/asm"} "$headers"
	build "$dir" CC=musl-gcc CPPFLAGS="-isystem $headers"
	has ld-musl "$(readelf -l "$dir/bin/twheel")"
	host_tests_pass "$dir"
	stripped_archive_works "$dir" musl-gcc -isystem "$headers"
}

# Debian's kernels are built with that compiler, so it is here.
test_an_old_compiler_gets_one_message()
{
	local output

	! output=$(make -s -j"$(nproc)" O="$builds/old" CC=gcc-12 userspace 2>&1) || fail 'it built'
	same 'twheel: userspace needs GCC 16 or clang 22, or later: try "CC=clang-22 make"' \
		"$(grep -v '^make: \*\*\* ' <<<"$output")"
}

test_the_abi_header_has_the_system_call_note()
{
	same '/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */' \
		"$(head -n 1 uapi/linux/twheel.h)"
	test -s LICENSES/Linux-syscall-note
}

set +e
run_tests
