#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Install into scratch roots as a user would, and run what was installed in the VM.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=selftests/include/tap.sh
. "$top/selftests/include/tap.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
version=$(sed -n 's/.*define TWHEEL_VERSION\s*"\(.*\)"/\1/p' "$top/uapi/linux/twheel.h")
packaged=$scratch/packaged
unset MAKEFLAGS MAKELEVEL
PATH=$PATH:/usr/sbin:/sbin

# samples DIR MARKDOWN...: write out the C samples, as 1.c and so on.
samples()
{
	mkdir -p "$1"
	awk -v dir="$1" '/^```/ { file = $0 == "```c" ? dir "/" ++n ".c" : ""; next }
		file { print >file }' "${@:2}"
}

# flags ROOT OPTION...: what pkg-config says of the twheel in that root.
flags()
{
	PKG_CONFIG_SYSROOT_DIR=$1 PKG_CONFIG_LIBDIR=$(dirname "$(find "$1" -name twheel.pc)") \
		pkg-config "${@:2}" twheel
}

# run_installed ROOT KERNEL MODULE
run_installed()
{
	local guest output

	guest=$(mktemp -d -p "$scratch")
	samples "$guest" "$top/README.md"
	install -D -t "$guest/usr/lib" "$(find "$1" -name libtwheel.so.1)"
	install -D -t "$guest/usr/bin" "$(find "$1" -path '*/bin/twheel')"
	# shellcheck disable=SC2046
	cc -o "$guest/usr/bin/example" "$guest/1.c" $(flags "$1" --cflags --libs)
	has 'libtwheel\.so\.1' "$(readelf -d "$guest/usr/bin/example")"

	output=$("$vm/boot.sh" -k "$3" "$2" "$guest" 'su user -c example && twheel --version')
	same "timer 2 expired,timer 1 expired,twheel $version" \
		"$(grep -v '^\[' <<<"$output" | paste -s -d ,)"
	same "$version" "$(modinfo -F version "$3")"
	same "$version" "$(flags "$1" --modversion)"
}

# has_units LIB TOOL: the systemd units are under LIB, and run TOOL.
has_units()
{
	has "^ExecStop=$2 remove" "$(cat "$1/systemd/system/twheel@.service")"
	has "^ExecStart=$2 dump" "$(cat "$1/systemd/system/twheel-dump@.service")"
	test -f "$1/systemd/system/twheel-dump@.timer"
}

test_packages_build_and_pass_lintian()
{
	local deb

	quietly make -C "$top" -j"$(nproc)" O="$scratch/build" deb
	same 4 "$(find "$scratch/build" -maxdepth 1 -name '*.deb' | wc -l)"
	quietly lintian --fail-on error "$scratch"/build/*.deb
	for deb in "$scratch"/build/*.deb; do
		dpkg -x "$deb" "$packaged"
	done
	has_units "$packaged/usr/lib" /usr/bin/twheel
}

test_dkms_builds_for_the_kernel_it_is_asked_for()
{
	local release module

	find_kernel 6.1
	release=$(basename "$(realpath "$kernel_build")")
	release=${release#linux-headers-}
	mkdir "$scratch/dkms"
	# DKMS keeps its trees and its signing key in /var/lib/dkms.
	# shellcheck disable=SC2016
	quietly unshare --map-root-user --mount sh -c 'mount --bind "$0" /var/lib/dkms && exec "$@"' \
		"$scratch/dkms" dkms build "twheel/$version" -k "$release" \
		--sourcetree "$packaged/usr/src" --kernelsourcedir "$kernel_build"
	module=$(find "$scratch/dkms" -name twheel.ko)
	has "^${release//+/.} " "$(modinfo -F vermagic "$module")"
	run_installed "$packaged" 6.1 "$module"
}

test_a_clone_installs_and_uninstalls()
{
	local root=$scratch/cloned make

	find_kernel 6.12
	make=(make -C "$scratch/clone" -j"$(nproc)" KDIR="$kernel_build" DESTDIR="$root" PREFIX=/opt/tw)
	git clone -q "file://$top" "$scratch/clone"
	quietly "${make[@]}" install
	test -f "$root/opt/tw/lib/modules-load.d/twheel.conf"
	test -f "$root/opt/tw/lib/udev/rules.d/60-twheel.rules"
	has_units "$root/opt/tw/lib" /opt/tw/bin/twheel
	run_installed "$root" 6.12 "$(echo "$root"/lib/modules/6.12*/updates/twheel.ko)"
	quietly "${make[@]}" install-dkms
	quietly "${make[@]}" uninstall
	same '' "$(find "$root" -not -type d)"
	same '' "$(git -C "$scratch/clone" status --porcelain)"
}

test_without_headers_make_says_what_it_skipped()
{
	exits 0 'SKIPPED twheel.ko' make -C "$scratch/clone" KVER=none
}

test_every_sample_compiles()
{
	local sample

	samples "$scratch/samples" "$top"/*.md "$top"/docs/*.md
	for sample in "$scratch"/samples/*.c; do
		# shellcheck disable=SC2046
		cc -Wall -Werror -c -o /dev/null "$sample" $(flags "$packaged" --cflags)
	done
}

test_the_manual_has_every_call_command_and_option()
{
	local man=$packaged/usr/share/man word

	for word in $(nm -D --defined-only "$packaged"/usr/lib/*/libtwheel.so | grep -oP ' T \K\w+'); do
		zgrep -q "$word(" "$man/man3/$word.3.gz" || fail "no page for $word"
	done
	while read -r word; do
		zcat "$man/man1/twheel.1.gz" | tr -d '\134' | grep -- "$word" >/dev/null || fail "no $word"
	done < <("$packaged/usr/bin/twheel" --help | grep -oP '^twheel \K[a-z]+|--[a-z-]+')
	has TWHEEL_IOC_UNPUBLISH "$(zcat "$man/man4/twheel.4.gz")"
	same '' "$(zcat "$man"/man?/* | groff -man -ww -z 2>&1)"
}

# completions WORD...
completions()
{
	COMP_WORDS=(twheel "$@") COMP_CWORD=$#
	_twheel "$packaged/usr/bin/twheel"
	echo "${COMPREPLY[*]}"
}

test_bash_completes()
{
	# shellcheck source=packaging/twheel.bash
	. "$packaged/usr/share/bash-completion/completions/twheel"
	same 'remove renew restore' "$(completions re)"
	same '--timeout' "$(completions take jobs --t)"
	same boottime "$(completions create jobs --clock b)"
	same realtime "$(completions create jobs --clock r)"
	same '--at' "$(completions move jobs 1 --a)"
	same '-n --timeout --max-attempts' "$(completions run jobs -)"
	same root "$(completions create jobs --owner roo)"
	same "$top/Makefile" "$(completions dump jobs -o "$top/Makef")"
	same _twheel "$(completions run jobs -- _twhee)"
}

set +e
run_tests
