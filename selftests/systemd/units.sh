#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install the tool and its units in a guest that has Debian's systemd and udevd, and run the
# tests of guest/units.sh there.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
unset MAKEFLAGS MAKELEVEL

cp -a "$("$vm/fetch.sh" systemd)/root/." "$root"
# Busybox's su needs no PAM, and boot.sh brings the loader that goes with its C library.
rm -r "${root:?}"/{bin/su,lib64}
quietly make -C "$top" O="${BUILD:-build}" install-userspace install-system DESTDIR="$root" PREFIX=/usr
install -D -t "$root/kselftest" "$top"/selftests/include/*.sh
install -D -t "$root/kselftest/systemd" "$top/selftests/systemd/guest/units.sh"

# The documented recipe goes in /recipe: each block that names its own file in a comment.
mkdir "$root/recipe"
awk -v dir="$root/recipe" '
	/^```/ { if (file) printf "%s", text >(dir "/" file); text = file = ""; next }
	/^# \// { file = $2; sub(/.*\//, "", file) }
	{ text = text $0 "\n" }' "$top/docs/jobs.md"

"$vm/boot.sh" "${KERNEL:-6.12}" "$root" 'cd /kselftest/systemd && ./units.sh'
