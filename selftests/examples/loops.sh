#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The examples that use another library's event loop.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

test_libuv_loop()
{
	prints 'ready,steady,go' libuv_loop
	prints 'ready,steady,go' libuv_loop --embedded
}

test_io_uring_read()
{
	prints 'expired 1,expired 2,expired 3' io_uring_read
}

run_tests
