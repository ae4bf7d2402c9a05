#!/bin/bash
# SPDX-License-Identifier: MIT
#
# run.sh BUILD KERNEL [--full] FILTER: run the benchmark on this machine and then, unless
# the module is loaded here, in the VM. Writes BUILD/bench.csv and BUILD/bench.svg.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../../selftests/vm/common.sh"

here=$top/userspace/bench build=$1 kernel=$2
shift 2

in_vm()
{
	local root=$build/bench-guest

	install -D -t "$root/usr/bin" "$build"/bin/twheel{,-bench}
	install -D -t "$root/usr/lib" "$build"/lib/libtwheel.so.?
	printf '%s\0' "$@" >"$root/arguments"
	# Timers are coarse just after boot.
	"$vm/boot.sh" -c -p 1 -m 4096 -t 14400 "$kernel" "$root" '
		echo +memory >/sys/fs/cgroup/cgroup.subtree_control
		mkdir /sys/fs/cgroup/bench && echo 0 >/sys/fs/cgroup/bench/cgroup.procs
		sleep 5
		xargs -0 twheel-bench --counted </arguments'
}

# Keep the results, and show what is being measured and, once, anything else.
keep_results()
{
	local line work
	local -A shown

	while IFS= read -r line; do
		if [[ $line =~ ^(native|counted),([^,]*),([^,]*), ]]; then
			echo "$line" >>"$build/bench.csv"
			work="${BASH_REMATCH[1]} ${BASH_REMATCH[2]/lateness-*/lateness} ${BASH_REMATCH[3]}"
			[ -n "${shown[$work]:-}" ] || say "${SECONDS} s: $work"
			shown[$work]=1
		elif [ -z "${shown[$line.]:-}" ]; then
			shown[$line.]=1
			echo "$line" >&2
		fi
	done
}

echo instrument,work,size,facility,value,unit >"$build/bench.csv"
"$build/bin/twheel-bench" "$@" 2>&1 | keep_results
[ -e /dev/twheel ] || in_vm "$@" | keep_results
[ "$(wc -l <"$build/bench.csv")" -gt 1 ] || die "nothing matches '${*: -1}': docs/performance.md names the work"

awk -F , -f "$here/table.awk" "$build/bench.csv"
echo "The figures are in $build/bench.csv."
if [ -z "${*: -1}" ]; then
	gnuplot -c "$here/chart.gp" "$build/bench.csv" "$build/bench.svg"
	echo "The chart is $build/bench.svg."
fi
