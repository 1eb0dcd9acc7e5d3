/* The durations of a few collective calls: those with the smallest keys. A key is a hash that is
 * the same on all ranks of a call, so they all keep the same calls without talking to each other.
 * All zero is an empty set. */
#pragma once

#include <stdint.h>

enum { SAMPLES_KEPT = 16, SAMPLE_KEY_BITS = 53 };

struct sample {
    uint64_t key;
    uint64_t ticks; /* the shortest among `ranks` */
    uint32_t comm_size;
    uint32_t ranks; /* 0 in an empty place */
};

struct samples {
    struct sample kept[SAMPLES_KEPT];
};

/* Adds a sample, or joins it with the one that has its key. Returns the bound below which a key
 * must be from now on to make a difference. */
uint64_t samples_add(struct samples *samples, struct sample sample);
