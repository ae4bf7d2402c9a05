#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# checkpatch and shellcheck on everything; sparse and every warning on the module.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

cd "$top"
# Where checkpatch finds a repository, it leaves a cache in it.
export GIT_DIR=/nonexistent
checkpatch=("$("$vm/fetch.sh" source)/scripts/checkpatch.pl" --strict --no-tree --quiet --terse
	--no-summary --show-types --file)

# Macros here are iterators, or stand in for the kernel's own.
everywhere=MACRO_ARG_REUSE
# What asks for the kernel's types and helpers.
outside_the_kernel=PREFER_KERNEL_TYPES,PREFER_DEFINED_ATTRIBUTE_MACRO,BIT_MACRO,ARRAY_SIZE,STRCPY,CAMELCASE
# It lets only printk() keep a message whole, and cannot see into the harness's macros.
outside_the_kernel+=,LONG_LINE_STRING,SINGLE_STATEMENT_DO_WHILE_MACRO

# hosted.h defines the kernel's own macros.
stand_ins=COMPLEX_MACRO,MACRO_ARG_UNUSED,MACRO_ARG_PRECEDENCE

# check IGNORED DIRECTORY...
check()
{
	find "${@:2}" -name '*.[ch]' -not -name '*.mod.c' -not -name trace.h \
		-not -name hosted.h -print0 |
		xargs -0 -n 8 -P "$(nproc)" "${checkpatch[@]}" --ignore "$1"
}

check "$everywhere" module
# TRACE_EVENT() has a layout of its own.
"${checkpatch[@]}" --ignore OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT module/core/trace.h
check "$everywhere,$outside_the_kernel" uapi userspace selftests
"${checkpatch[@]}" --ignore "$everywhere,$outside_the_kernel,$stand_ins" module/core/hosted.h

find .ci packaging selftests userspace \( -name '*.sh' -o -name '*.bash' -o -name run \) -print0 |
	xargs -0 shellcheck -x

"$vm/kmake.sh" 6.1 build/lint/module-6.1 W=1 C=2 CF=-Wsparse-error KCFLAGS=-Werror
"$vm/kmake.sh" 6.12 build/lint/module-6.12 W=1 KCFLAGS=-Werror
