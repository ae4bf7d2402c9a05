#!/bin/sh
# SPDX-License-Identifier: MIT
#
# kbuild.sh KERNEL_TREE MODULE_DIR [MAKE ARGUMENT]...: run the kernel's build system on the
# module, with the toolchain that the kernel was built with.
set -eu

tree=$1 dir=$2
shift 2

for path in "$tree" "$dir"; do
	case $path in
	*[[:space:]:]*)
		echo "twheel: the kernel's build system cannot work in a path that contains" \
			"a space or a colon: '$path'" >&2
		exit 1
		;;
	esac
done

configured()
{
	grep -qsx "CONFIG_$1=y" "$tree/include/config/auto.conf"
}

# A caller who names a version of LLVM or of clang keeps that choice.
case ${LLVM:+clang}${CC:-} in
*clang*) ;;
*)
	if configured CC_IS_CLANG; then
		if configured LD_IS_LLD; then
			set -- LLVM=1 CC=clang "$@"
		else
			set -- CC=clang "$@"
		fi
		configured AS_IS_LLVM || set -- LLVM_IAS=0 "$@"
	fi
	;;
esac

exec "${MAKE:-make}" -C "$tree" M="$dir" "$@"
