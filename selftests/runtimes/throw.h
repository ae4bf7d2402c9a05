/* SPDX-License-Identifier: GPL-2.0 */
/* The C++ side of exceptions.c, since the test harness is only for C. */
#ifndef TEST_THROW_H
#define TEST_THROW_H

#include <twheel.h>

#define CAUGHT	1000

#ifdef __cplusplus
extern "C" {
#endif

void throw_exception(struct twheel_timer *timer, void *arg, uint64_t count);
/* twheel_dispatch() without waiting. Gives CAUGHT if throw_exception() ended it. */
int dispatch_and_catch(struct twheel_dispatcher *dispatcher);

#ifdef __cplusplus
}
#endif

#endif /* TEST_THROW_H */
