#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Release 1.0.0 against this tree, in both directions. The old programs are that release's
# own tests and examples. BUILD is the build directory.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=selftests/include/tap.sh
. "$top/selftests/include/tap.sh"

COMMIT=1d4f89a33f33e376de051d0878bbea6c9b3ae780
KERNEL=6.12
old=$BUILD/release/1.0.0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MAKELEVEL

OLD_TESTS=(api cases callbacks)
# The old tests that are left out, because they check what has changed on purpose.
CHANGED=(
	# Clock 3 is now the wall clock.
	bad_options_are_refused
	# Any delivery can now acknowledge a lease.
	a_lease_runs_from_the_read
	# An event's reserved field is now used.
	random_runs_match_the_model
	# twheel_now() now works in a forked child.
	a_child_closing_its_handle_leaves_the_timers
	# It counts cascades, and a lone timer now needs fewer.
	cancel_after_each_move
	# A batch now uses cells throughout, and a key re-armed so may come anywhere in its tick.
	a_batch_keeps_its_order_and_goes_on_after_errors
	# These count system calls: the old library cannot use the new cells, and large keys can.
	a_busy_small_key_makes_no_system_call
	restarting_makes_no_system_call_and_no_allocation
)
# The new tests that are left out, because the new library cannot use the old module's cells.
NEED_CELLS=(first_starts_rarely_make_a_system_call restarting_and_cancelling_make_no_system_call
	starting_and_cancelling_take_no_lock)
# Those that 1.0.0's selftests/examples/programs.sh runs.
EXAMPLES=(background_thread classic_wheels demo job_queue manual_clock_test prefork_watchdog
	raw_device)

build_old()
{
	quietly make -C "$old" -j"$(nproc)" O=build WERROR= KSOURCE="$("$vm/fetch.sh" source)" "$@"
}

build_new()
{
	quietly make -C "$top" -j"$(nproc)" O="$BUILD" "$@"
}

# Start a VM's files, with the old test of the examples. Sets guest.
new_guest()
{
	guest=$(mktemp -d -p "$scratch")
	install -D -t "$guest/tests" "$old/selftests/include/tap.sh"
	install -D -t "$guest/tests/examples" "$old/selftests/examples/programs.sh"
	mkdir -p "$guest/usr/bin" "$guest/usr/lib"
}

# passes_in_vm [-k MODULE] COMMAND...: each command's tests all pass, and none is skipped.
passes_in_vm()
{
	local options=() commands output

	[ "$1" != -k ] || { options=(-k "$2") && shift 2; }
	printf -v commands '%s || status=1\n' "$@"
	output=$("$vm/boot.sh" "${options[@]}" "$KERNEL" "$guest" \
		"cd /tests/examples; status=0; $commands exit \$status" 2>&1) ||
		fail "$(grep -vE '^ok |^# +(RUN|OK) ' <<<"$output" | tail -n 80)"
	same $# "$(grep -cE '^1\.\.[1-9]' <<<"$output")"
	same '' "$(grep '# SKIP' <<<"$output")"
}

old_programs_pass()
{
	passes_in_vm ./programs.sh "${OLD_TESTS[@]/%/ ${CHANGED[*]/#/-T }}"
}

# exports LIBRARY: each call with its version.
exports()
{
	nm -D --defined-only "$1" | awk '$2 == "T" { print $3 }' | sort
}

test_the_release_builds_from_history()
{
	git -C "$top" cat-file -e "$COMMIT^{commit}" ||
		fail "release 1.0.0 is not in this clone's history: run 'git fetch --unshallow'"
	mkdir -p "$old"
	git -C "$top" archive "$COMMIT" | tar -x -C "$old"
	# An old program on the new library is told the new version.
	sed -i '/STREQ(TWHEEL_VERSION, twheel_version())/d' "$old/selftests/library/api.c"
	build_old userspace "${OLD_TESTS[@]/#/build/selftests/library/}"
	same 'twheel 1.0.0' "$("$old/build/bin/twheel" --version)"
	quietly "$old/selftests/vm/kmake.sh" "$KERNEL" "$old/build/module"
}

test_old_calls_keep_their_version_and_new_ones_have_another()
{
	local before after

	build_new userspace
	before=$(exports "$old/build/lib/libtwheel.so")
	after=$(exports "$BUILD/lib/libtwheel.so")
	same "$before" "$(grep '@@TWHEEL_1\.0$' <<<"$after")"
	same '' "$(grep -v '@@TWHEEL_1\.[01]$' <<<"$after")"
	has 'SONAME.*\[libtwheel\.so\.1\]' "$(readelf -d "$BUILD/lib/libtwheel.so")"
}

test_the_loader_refuses_a_new_program_on_the_old_library()
{
	echo '#include <twheel.h>
	      int main(void) { return twheel_timer_try_cancel(0); }' |
		cc -x c -I"$top/uapi" -I"$top/userspace/include" -o "$scratch/new" - -L"$BUILD/lib" -ltwheel
	exits 1 'version .TWHEEL_1\.1. not found' env LD_LIBRARY_PATH="$old/build/lib" "$scratch/new"
}

test_old_static_programs_run_on_the_new_module()
{
	new_guest
	cp "${EXAMPLES[@]/#/$old/build/examples/}" "${OLD_TESTS[@]/#/$old/build/selftests/library/}" \
		"$guest/usr/bin"
	old_programs_pass
}

# link_shared PROGRAM OBJECT...: against 1.0.0's shared library.
link_shared()
{
	cc -pthread -o "$guest/usr/bin/$1" "${@:2}" -L"$old/build/lib" -ltwheel
}

# Start a VM's files with the old programs, and the new shared library.
new_shared_guest()
{
	local name objects=$old/build/obj

	new_guest
	for name in "${EXAMPLES[@]}"; do
		link_shared "$name" "$objects/userspace/examples/$name.o"
	done
	for name in "${OLD_TESTS[@]}"; do
		link_shared "$name" "$objects/selftests/library/$name.o" "$objects"/selftests/model/*.o
	done
	has 'NEEDED.*libtwheel\.so\.1' "$(readelf -d "$guest/usr/bin/api")"
	cp -L "$BUILD/lib/libtwheel.so.1" "$guest/usr/lib"
}

test_old_shared_programs_run_on_the_new_library()
{
	new_shared_guest
	old_programs_pass
}

test_the_new_library_runs_on_the_old_module()
{
	local programs=("$BUILD"/selftests/{release/old_module,library/callback{s,_threads,_races}})

	build_new "${programs[@]}"
	new_shared_guest
	cp "${programs[@]}" "$guest/usr/bin"
	passes_in_vm -k "$old/build/module/twheel.ko" ./programs.sh old_module callback_threads \
		{callbacks,callback_races}" ${NEED_CELLS[*]/#/-T }"
}

set +e
run_tests
