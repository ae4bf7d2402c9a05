/* SPDX-License-Identifier: GPL-2.0 */
/* Counting system calls, with ptrace. */
#ifndef TEST_SYSCALLS_H
#define TEST_SYSCALLS_H

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "util.h"

/* In a child: from here on it is traced, and stopped. */
static inline void be_traced(void)
{
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
	syscall(SYS_kill, getpid(), SIGSTOP);
}

/* Raw calls here and above, since sanitizers add calls of their own to the usual ones. */
static inline int end_traced(int status)
{
	return syscall(SYS_exit_group, status);
}

/* How many system calls a child makes between be_traced() and end_traced(0), or -1. */
static inline int count_syscalls(pid_t child)
{
	int status, stops = 0;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		stops += WSTOPSIG(status) == SIGTRAP;
		ptrace(PTRACE_SYSCALL, child, NULL, NULL);
	}
	/* Each stops going in and coming out, but for the exit. */
	return status ? -1 : stops / 2;
}

#endif /* TEST_SYSCALLS_H */
