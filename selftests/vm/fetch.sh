#!/bin/bash
# SPDX-License-Identifier: MIT
#
# fetch.sh NAME: put a kernel, "source", "systemd" or "busybox-ARCH" in the cache, and print
# its directory.
#
# A kernel's directory holds "vmlinuz" and "build", the tree to compile modules against.
# Packages are only unpacked, through an apt configuration of our own: installing kernel
# headers can pull a kernel into the host's /boot.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/common.sh"

name=$1
dir=$cache/$name

# mirror ARCHIVE: where the host gets that archive from.
mirror()
{
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 "/$1/\$"
}

# use_apt ARCH SUITE...: point apt at these suites, with nothing installed.
use_apt()
{
	local arch=$1 root=$dir/apt suite uri

	shift
	rm -rf "$root"
	mkdir -p "$root"/{lists,archives}/partial
	for suite; do
		case $suite in
		*-security) uri=$(mirror debian-security) ;;
		*) uri=$(mirror debian) ;;
		esac || die "apt's sources name no Debian mirror for $suite"
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $uri $suite main"
	done >"$root/sources.list"
	cat >"$root/apt.conf" <<-END
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Retries "3";
		Dir::Etc::SourceList "$root/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::State::Lists "$root/lists";
		Dir::State::Status "/dev/null";
		Dir::Cache "$root";
		Dir::Cache::Archives "$root/archives";
	END
	apt=(-c "$root/apt.conf")
	quietly apt-get "${apt[@]}" update
}

# linux_packages PACKAGE...: those and the kernel packages that they depend on.
linux_packages()
{
	local package needs

	for package; do
		echo "$package"
		needs=$(apt-cache "${apt[@]}" depends --important "$package" |
			sed -nE 's/.*Depends: (linux-(image|binary|headers|kbuild)-[^ :]+).*/\1/p')
		# shellcheck disable=SC2086
		linux_packages $needs
	done
}

# unpack PACKAGE...
unpack()
{
	local deb

	(cd "$dir/apt/archives" && quietly apt-get "${apt[@]}" download "$@")
	for deb in "$dir"/apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$dir/root" --keep-directory-symlink --exclude='*.ko*' --exclude=doc
		rm "$deb"
	done
}

# debian_kernel ARCH FLAVOUR SUITE...
debian_kernel()
{
	local arch=$1 flavour=$2-$1 packages

	shift 2
	use_apt "$arch" "$@"
	mapfile -t packages < <(linux_packages "linux-"{image,headers}"-$flavour" | sort -u)
	unpack "${packages[@]}"
	if [ "$arch" != amd64 ]; then
		# The build tools run here, not in the guest.
		use_apt amd64 "$@"
		unpack "$(printf '%s\n' "${packages[@]}" | grep '^linux-kbuild')"
	fi
	ln -s "$(find "$dir/root" -name 'vmlinuz*' -type f -print -quit)" "$dir/vmlinuz"
	ln -s "$dir"/root/usr/src/linux-headers-*-"${flavour#6.12-}" "$dir/build"
	sed -Ei "s|([ =])/usr/src/|\1$dir/root/usr/src/|" "$dir/build/Makefile"
}

# unpack_with_dependencies PACKAGE...
unpack_with_dependencies()
{
	local packages

	mapfile -t packages < <(apt-get "${apt[@]}" -s install "$@" | awk '$1 == "Inst" { print $2 }')
	unpack "${packages[@]}"
}

# A newer Debian's kernel needs that Debian's compiler and C library: see kmake.sh.
toolchain()
{
	unpack_with_dependencies gcc gcc-14 make libelf1t64 libdw1t64 libssl3t64 pahole dash bash \
		coreutils findutils diffutils grep sed mawk
	ln -s mawk "$dir/root/usr/bin/awk"
	touch "$dir/own-toolchain"
}

# The tarball, and from it the test harness and checkpatch, which the headers lack.
kernel_source()
{
	use_apt amd64 bookworm bookworm-security
	unpack linux-source-6.12
	mv "$dir/root/usr/src/linux-source-6.12.tar.xz" "$dir/linux.tar.xz"
	tar -x -f "$dir/linux.tar.xz" -C "$dir" --strip-components=1 --wildcards \
		'*/tools/testing/selftests/'{kselftest{.h,_harness.h,/},run_kselftest.sh} \
		'*/scripts/'{checkpatch.pl,spelling.txt,const_structs.checkpatch}
}

# busybox ARCH: the guest's shell and tools.
busybox()
{
	use_apt "$1" bookworm
	unpack busybox-static
	mv "$dir/root/bin/busybox" "$dir"
}

# A root directory for a guest that runs systemd and udevd.
systemd_root()
{
	use_apt amd64 bookworm bookworm-security
	unpack_with_dependencies systemd udev kmod util-linux bsdutils
	rm -rf "$dir"/root/usr/{share,lib/*/gconv,lib/udev/hwdb.d}
}

debug_kernel()
{
	local source

	source=$("$0" source)
	say "compiling the debug kernel, which takes some minutes"
	tar -x -f "$source/linux.tar.xz" -C "$dir/root" --strip-components=1
	quietly make -C "$dir/root" O="$dir/build" KCONFIG_ALLCONFIG="$vm/debug.config" allnoconfig
	quietly make -C "$dir/build" -j"$(nproc)" bzImage modules
	ln -s build/arch/x86/boot/bzImage "$dir/vmlinuz"
}

# The stamp holds what the kernel was made from, so that a changed configuration rebuilds it.
recipe=$name
[ "$name" != debug ] || recipe=$(cksum <"$vm/debug.config")

mkdir -p "$cache"
exec 9>"$dir.lock"
flock 9
if [ "$(cat "$dir/done" 2>/dev/null)" != "$recipe" ]; then
	case $name in
	6.1) steps=('debian_kernel amd64 cloud bookworm bookworm-security') ;;
	6.12) steps=('debian_kernel amd64 6.12-cloud bookworm bookworm-security') ;;
	rt) steps=('debian_kernel amd64 6.12-rt bookworm bookworm-security') ;;
	arm64) steps=('debian_kernel arm64 6.12-cloud bookworm bookworm-security') ;;
	7.3) steps=('debian_kernel amd64 cloud trixie-backports' 'use_apt amd64 trixie' toolchain) ;;
	debug) steps=(debug_kernel) ;;
	busybox-*) steps=("busybox ${name#*-}") ;;
	systemd) steps=(systemd_root) ;;
	source) steps=(kernel_source) ;;
	*) die "no kernel '$name': choose 6.1, 6.12, rt, 7.3, arm64 or debug" ;;
	esac
	on_debian || die "kernels come from Debian's packages. Here, build a kernel and pass KDIR=its/tree"
	say "fetching $name into $dir"
	rm -rf "$dir"
	mkdir -p "$dir/root/usr/lib"
	ln -s usr/lib "$dir/root/lib"
	for step in "${steps[@]}"; do
		$step
	done
	rm -rf "$dir/apt"
	echo "$recipe" >"$dir/done"
fi
echo "$dir"
