/* SPDX-License-Identifier: GPL-2.0 */
/* Stress tests go round, with a new seed each time, for TWHEEL_SECONDS from TWHEEL_SEED. */
#ifndef TEST_STRESS_H
#define TEST_STRESS_H

#include "util.h"

/* A soak can last for days. The VM's own time limit catches a hang. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	(30 * 24 * 3600)

#define for_each_round(seed)								\
	for ([[maybe_unused]] int64_t seed = env_number("TWHEEL_SEED", 1),		\
	     end = now_ns() + env_number("TWHEEL_SECONDS", 2) * SEC; now_ns() < end; seed++)

#endif /* TEST_STRESS_H */
