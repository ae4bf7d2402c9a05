#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh BUILD [-t TEST] PLACE...: run the tests that have been built, and count the results.
#
# A place is "host", a kernel, or a directory of scripts such as "packaging". TEST is a
# collection, or collection:program, or that followed by the harness's options, such as
# "-t name". Several can be joined by "|", without options. Logs go to BUILD/logs.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

build=$(realpath "$1") only='' harness_options=''
shift
if [ "$1" = -t ]; then
	read -r only harness_options <<<"$2"
	shift 2
fi
logs=$build/logs
mkdir -p "$logs"

# Each program's output is shown as run_kselftest.sh would show it.
run_on_host()
{
	local program

	for program; do
		# Address randomisation on recent kernels is too wide for older sanitizers.
		if TSAN_OPTIONS=halt_on_error=1 setarch -R "$program" 2>&1 | sed 's/^/# /'; then
			echo "ok 0 selftests: ${program#"$build"/}"
		else
			echo "not ok 0 selftests: ${program#"$build"/}"
		fi
	done
}

# boot_with KERNEL TESTS [BOOT OPTION]...
boot_with()
{
	local kernel=$1 tests=$2 files=$build/guest slowdown=${TWHEEL_SLOWDOWN:-1} program=${only#*:}
	local arguments=''

	shift 2
	[ -n "$tests" ] || return 0
	[ "$kernel" != arm64 ] || files=$build/arm64/guest
	if [ "$kernel" = debug ]; then
		slowdown=20
		# kmemleak's scans take time in proportion to the memory.
		set -- -m 1024 "$@"
		# Its checkers can see nothing of the embedded backend.
		arguments=$(sed -En "s/^library:(.*)/KSELFTEST_\U\1\E_ARGS='-V embedded_small -V embedded_large'/p" \
			<<<"$tests" | paste -s -d ' ')
	fi
	program=${program^^}
	[ -z "$harness_options" ] || arguments+=" KSELFTEST_${program/./_}_ARGS='$harness_options'"
	"$vm/boot.sh" -t $((1800 + 6 * ${TWHEEL_SECONDS:-0})) "$@" "$kernel" "$files" "
		export TWHEEL_SLOWDOWN=$slowdown $arguments
		export TWHEEL_SECONDS=${TWHEEL_SECONDS:-2} TWHEEL_SEED=${TWHEEL_SEED:-1}
		${TWHEEL_STRIDE:+export TWHEEL_STRIDE=$TWHEEL_STRIDE}
		echo '$tests' >/kselftest/kselftest-list.txt
		/kselftest/run_kselftest.sh" 2>&1 || echo "not ok 0 selftests: the VM"
}

run_in_vm()
{
	local kernel=$1 guest=$build/guest tests

	[ "$kernel" != arm64 ] || guest=$build/arm64/guest
	tests=$(find "$guest/kselftest" -mindepth 2 -type f -not -path '*/kselftest/kselftest/*' \
		-printf '%P\n' | tr / : | sort | grep -E "^(${only:-.*})(:|\.sh$|$)") ||
		die "there is no test '$only'"
	[ "$kernel" = debug ] || tests=$(grep -v ^debug: <<<"$tests") ||
		die "'$only' needs KERNEL=debug"

	boot_with "$kernel" "$(grep -vE '^(power|timing|tool):' <<<"$tests")"
	# These start so many processes that on the debug kernel they need a time limit of their own.
	boot_with "$kernel" "$(grep ^tool: <<<"$tests")"
	# With a second emulated processor, resuming can stall for minutes.
	boot_with "$kernel" "$(grep ^power: <<<"$tests")" -p 1
	# In counted time, a timer's lateness does not depend on the host. A slowdown eases its bounds.
	TWHEEL_SLOWDOWN=1 boot_with "$kernel" "$(grep ^timing: <<<"$tests")" -c -p 1
}

run_place()
{
	case $1 in
	host)
		run_on_host "$build"/[at]san/selftests/{host,library}/* "$top"/selftests/host/*.sh
		;;
	packaging | toolchains | release | systemd) run_on_host "$top/selftests/$1"/*.sh ;;
	*) run_in_vm "$1" ;;
	esac
}

# Print "PASSED FAILED SKIPPED" for a log. A program that fails, or ends short of its plan,
# counts as a failure even if none of its tests does.
count_results()
{
	awk '
		/^# 1\.\./ { planned += substr($2, 4) }
		/^# ok .*# SKIP/ { skipped++; next }
		/^# ok / { passed++ }
		/^# not ok / { failed++; explained = 1 }
		/^not ok / && !explained { failed++ }
		/^(not )?ok / { explained = 0 }
		END {
			if (!failed && (!passed || passed + skipped != planned))
				failed = 1
			print passed + 0, failed + 0, skipped + 0
		}' "$1"
}

# Show each program's result, and all else but the chatter of tests that pass.
show_progress()
{
	grep --line-buffered -vE -e '^# ok ' -e '^\[ *[0-9.]+\] ' \
		-e '^(# +)*(TAP|RUN|OK|Starting|PASSED:|Totals:|timeout set|selftests:) ' \
		-e '^(# )?1\.\.' || true
}

shopt -s nullglob
total_passed=0 total_failed=0 total_skipped=0 summary=''
for place; do
	log=$logs/${place//\//_}.log start=$SECONDS
	echo "== $place"
	export BUILD=$build
	run_place "$place" | tee "$log" | show_progress
	read -r passed failed skipped < <(count_results "$log")
	printf -v summary '%s%-10s %4d passed, %d failed in %d s%s\n' "$summary" "$place" "$passed" \
		"$failed" $((SECONDS - start)) "$([ "$failed" = 0 ] || echo "; see ${log#"$top"/}")"
	((total_passed += passed, total_failed += failed, total_skipped += skipped)) || true
done

printf '\n%s\n' "$summary"
echo "$total_passed passed, $total_failed failed$([ $total_skipped = 0 ] || echo ", $total_skipped skipped")"
[ $total_failed = 0 ] && [ $total_skipped = 0 ]
