#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The example in C++.

# shellcheck source=selftests/include/tap.sh
. ../tap.sh

test_raii_timer()
{
	prints 'caught: request timed out,done' raii_timer
	prints 'caught: request timed out,done' raii_timer --embedded
}

run_tests
