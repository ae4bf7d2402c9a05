/* SPDX-License-Identifier: GPL-2.0 */
/* Running a function an instruction at a time on x86-64, with another in between. */
#ifndef TEST_STEPPING_H
#define TEST_STEPPING_H

#include <stdatomic.h>
#include <ucontext.h>

#include "util.h"

#define TRAP_FLAG	0x100

#define for_each_step(steps, more)	for (long steps = 0, more = true; more; steps++)

/* Atomic, or the compiler would see no way for the handler to run. */
static atomic_long steps_left;
static void (*interloper)(void);

static void on_step(int signal, siginfo_t *info, void *context)
{
	if (steps_left--)
		return;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	interloper();
}

static __attribute__((noinline)) void set_flags(unsigned long set, unsigned long clear)
{
	__builtin_ia32_writeeflags_u64((__builtin_ia32_readeflags_u64() | set) & ~clear);
}

/* The rest of the stepped function runs undisturbed. */
static inline void stop_stepping(void)
{
	set_flags(0, TRAP_FLAG);
}

/* Run @stepped, with @other after @steps instructions. False if it has fewer. */
static bool interleave(void (*stepped)(void), void (*other)(void), long steps)
{
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
		  NULL);
	interloper = other;
	steps_left = steps;
	set_flags(TRAP_FLAG, 0);
	stepped();
	stop_stepping();
	if (steps_left < 0)
		return true;
	other();
	return false;
}

#endif /* TEST_STEPPING_H */
