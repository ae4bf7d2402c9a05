#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# litmus.sh [HERD7 OPTION]...: check the protocol's barriers against the arm64 memory model.
#
# Each test's outcome must be impossible. Each of its "without:" lines is a sed script that
# takes a barrier away, after which the outcome must be possible.

cd "$(dirname "$0")/arm64" || exit
if ! command -v herd7 >/dev/null; then
	echo "$0 needs herd7, from https://github.com/herd/herdtools7" >&2
	exit 1
fi
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
number=0 failed=0

# expect VERDICT TEST SED_SCRIPT [HERD7 OPTION]...
expect()
{
	local verdict="$1" test="$2" script="$3" output

	shift 3
	number=$((number + 1))
	sed "$script" "$test" >"$work/$test"
	output=$(herd7 -variant mixed "$@" "$work/$test" 2>&1)
	if ! echo "$output" | grep -q "^Observation .* $verdict "; then
		echo "$output" | sed 's/^/# /'
		printf 'not '
		failed=1
	fi
	echo "ok $number $verdict ${test%.litmus} $script"
}

echo "TAP version 13"
for test in *.litmus; do
	expect Never "$test" '' "$@"
	sed -n 's/^ \* without: //p' "$test" >"$work/scripts"
	while read -r script; do
		expect Sometimes "$test" "$script" "$@"
	done <"$work/scripts"
done
echo "1..$number"
exit $failed
