#!/bin/bash
# SPDX-License-Identifier: MIT
#
# need.sh PURPOSE...: on Debian, install what those purposes need and this machine lacks.
# Elsewhere, name it. The machine's own compilers, GCC 16's gcc and g++, are the user's to install.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/common.sh"

# Purposes, Debian's package, and a command or a file that shows it is there. Those for
# Debian's kernels are needed only where those can be fetched.
needs()
{
	cat <<-END
		vm libc6-dev /usr/include/stdio.h
		vm qemu-system-x86 qemu-system-x86_64
		vm cpio cpio
		test spin spin
		test gcc-i686-linux-gnu i686-linux-gnu-gcc
		test,bench libuv1-dev /usr/include/uv.h
		test,bench liburing-dev /usr/include/liburing.h
		bench libev-dev /usr/include/ev.h
		bench libevent-dev /usr/include/event2/event.h
		bench gnuplot-nox gnuplot
		all qemu-system-arm qemu-system-aarch64
		all gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc
		all,debug flex flex
		all,debug bison bison
		all,debug bc bc
		all,debug libelf-dev /usr/include/libelf.h
		lint,debug,all,deb perl /usr/share/perl
		lint sparse sparse
		lint shellcheck shellcheck
		test,fuzz,all clang-22 clang-22
		all musl-tools musl-gcc
		all lld-22 ld.lld-22
		all llvm-22 llvm-ar-22
		deb build-essential /usr/share/build-essential
		deb debhelper dh
		deb dh-dkms dh_dkms
		deb lintian lintian
		deb pkgconf pkg-config
		deb kmod /sbin/modinfo
		deb git git
		deb dkms /usr/sbin/dkms
		deb pahole pahole
	END
	if on_debian; then
		cat <<-END
			vm gcc-12 gcc-12
			vm libelf1 /usr/lib/x86_64-linux-gnu/libelf.so.1
			vm,lint xz-utils xz
			test libc6-dev-i386-cross /usr/i686-linux-gnu/include/stdio.h
			all libc6-dev-arm64-cross /usr/aarch64-linux-gnu/include/stdio.h
			fuzz libclang-rt-22-dev /usr/share/doc/libclang-rt-22-dev
		END
	else
		echo "vm busybox busybox"
	fi
}

missing=()
while read -r purposes package proof; do
	for purpose; do
		if [[ ,$purposes, == *,$purpose,* && ! -e $proof ]] && ! command -v "$proof" >/dev/null; then
			missing+=("$package")
			break
		fi
	done
done < <(needs)
[ ${#missing[@]} -gt 0 ] || exit 0

on_debian || die "please install what Debian calls: ${missing[*]}"
say "installing ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
quietly "${as_root[@]}" apt-get update
quietly "${as_root[@]}" apt-get install -y --no-install-recommends "${missing[@]}"
