#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The public headers, and what the library exports. BUILD is the build directory.

cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/include/tap.sh
. selftests/include/tap.sh

STRICT='-Wall -Wextra -Wpedantic -Werror -fsyntax-only -Iuapi'

# Programs that use the library may be in an older language than it is.
test_the_headers_compile_as_old_and_new_c_and_cxx()
{
	for header in uapi/linux/twheel.h userspace/include/twheel.h; do
		for year in 11 23; do
			# shellcheck disable=SC2086
			gcc -x c -std=c$year $STRICT $header
			# shellcheck disable=SC2086
			g++ -x c++ -std=c++$year $STRICT $header
		done
	done
}

test_a_cxx_program_links()
{
	echo '#include <twheel.h>
	      int main() { return !*twheel_version(); }' |
		g++ -x c++ -Iuapi -Iuserspace/include -o "$BUILD/cxx" - -L"$BUILD/lib" -ltwheel
	LD_LIBRARY_PATH=$BUILD/lib "$BUILD/cxx"
}

test_exactly_the_documented_calls_are_exported()
{
	documented=$(sed -n 's/^ \* \(twheel_[a-z_]*\)() - .*/\1/p' userspace/include/twheel.h | sort)
	has twheel_open "$documented"
	same "$documented" "$(nm -D --defined-only "$BUILD/lib/libtwheel.so" |
		awk '$2 != "A" { print $3 }' | sed 's/@@TWHEEL_1\.[0-9]*$//;t;s/$/ unversioned/' | sort)"
	same "$documented" "$(nm -g --defined-only "$BUILD/lib/libtwheel.a" |
		awk 'NF == 3 && $3 !~ /^DW\.ref\./ { print $3 }' | sort)"
	has 'SONAME.*libtwheel\.so\.1\]' "$(readelf -d "$BUILD/lib/libtwheel.so")"
}

run_tests
