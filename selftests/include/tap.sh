# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Tests in shell, reported as TAP. A test is a function named test_*, run in a subshell
# that stops at the first command to fail.

fail()
{
	echo "# $*"
	exit 1
}

# same EXPECTED SEEN
same()
{
	[ "$1" = "$2" ] || fail "expected '$1', not '$2'"
}

# has PATTERN TEXT
has()
{
	printf '%s\n' "$2" | grep -qE -- "$1" || fail "expected /$1/ in '$2'"
}

# exits STATUS PATTERN COMMAND...: the command gives that status and says that.
exits()
{
	local expected="$1" pattern="$2" status=0 output

	shift 2
	output=$("$@" 2>&1) || status=$?
	[ "$status" = "$expected" ] || fail "'$*' exited $status, not $expected: $output"
	has "$pattern" "$output"
}

as_user()
{
	su user -c "$*"
}

# prints LINES COMMAND...: for an ordinary user it succeeds and prints those, comma-separated.
prints()
{
	local expected="$1" output

	shift
	output=$(as_user "$@") || fail "'$*' failed"
	same "$expected" "$(echo "$output" | paste -s -d ,)"
}

after_each()
{
	:
}

run_tests()
{
	local tests name number=0 failed=0

	tests=$(sed -n 's/^test_\([a-z0-9_]*\)()$/\1/p' "$0")
	echo "TAP version 13"
	echo "1..$(echo "$tests" | wc -l)"
	for name in $tests; do
		number=$((number + 1))
		# Not as a condition, which would switch "set -e" off.
		(
			set -e
			"test_$name"
		)
		# shellcheck disable=SC2181
		if [ $? = 0 ]; then
			echo "ok $number $name"
		else
			echo "not ok $number $name"
			failed=1
		fi
		after_each
	done
	return $failed
}
