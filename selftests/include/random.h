/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded random numbers, the same on every machine. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stdint.h>
#include <stdlib.h>

struct random {
	unsigned short state[3];
};

static inline struct random random_seeded(uint32_t seed)
{
	return (struct random){ { 0x7477, seed, seed >> 16 } };
}

static inline uint64_t random_bits(struct random *random)
{
	uint64_t high = (uint32_t)jrand48(random->state);

	return high << 32 | (uint32_t)jrand48(random->state);
}

static inline uint64_t random_below(struct random *random, uint64_t limit)
{
	return (random_bits(random) >> 8) % limit;
}

/* As likely to have one number of bits as another, up to @bits. */
static inline uint64_t random_magnitude(struct random *random, int bits)
{
	int shift = 63 - random_below(random, bits);

	return random_bits(random) >> shift;
}

#endif /* TEST_RANDOM_H */
