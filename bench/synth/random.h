/* Seeded random numbers (SplitMix64). A stream is named by a seed and a number, so that a user or
 * an application has the same traits wherever it turns up. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline struct random random_stream(uint64_t seed, uint64_t number)
{
    struct random mixer = {seed};
    mixer.state = random_bits(&mixer) ^ number;
    return (struct random){random_bits(&mixer)};
}

/* Between 0 and 1, and never either. */
static inline double random_share(struct random *random)
{
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline bool random_chance(struct random *random, double probability)
{
    return random_share(random) < probability;
}

static inline int random_below(struct random *random, int bound)
{
    return (int)(random_share(random) * bound);
}

/* With mean 0 and the given standard deviation. */
static inline double random_normal(struct random *random, double deviation)
{
    double radius = sqrt(-2 * log(random_share(random)));
    return deviation * radius * cos(2 * M_PI * random_share(random));
}

/* A log-normal factor with median 1. */
static inline double random_factor(struct random *random, double deviation)
{
    return exp(random_normal(random, deviation));
}

#define RANDOM_ITEM(random, array) (array)[random_below(random, (int)G_N_ELEMENTS(array))]
