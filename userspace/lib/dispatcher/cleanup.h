/* SPDX-License-Identifier: MIT */
/* Cleaning up after code that may throw a C++ exception or have its thread cancelled. */
#ifndef TW_DISPATCHER_CLEANUP_H
#define TW_DISPATCHER_CLEANUP_H

int tw_run_with_cleanup(int (*body)(void *arg), void (*cleanup)(void *arg), void *arg);

#endif /* TW_DISPATCHER_CLEANUP_H */
