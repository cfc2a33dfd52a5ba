/* Seeded random numbers (SplitMix64), the same on every machine. Not for secrets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Any state is a valid seed. */
typedef struct {
    uint64_t state;
} im_random;

static inline uint64_t im_random_next(im_random *random)
{
    uint64_t z = random->state += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

/* A stream of its own for each name, so that one consumer never shifts another's values. */
im_random im_random_named(uint64_t seed, const char *name);
/* In [0, bound), for a bound above 0. */
uint64_t im_random_below(im_random *random, uint64_t bound);
/* In [0, 1). */
double im_random_uniform(im_random *random);
double im_random_normal(im_random *random);
void im_random_shuffle(im_random *random, size_t *items, size_t count);
