/* An amount spread over a run in a fixed number of steps. When the run outgrows them, each two
 * become one. Times are ticks since the node's origin, so all timelines of a node share a grid.
 * All zero is an empty timeline. */
#pragma once

#include <stdint.h>

enum { TIMELINE_STEPS = 64 };

struct timeline {
    unsigned doublings;
    uint64_t steps[TIMELINE_STEPS];
};

uint64_t timeline_step_ticks(const struct timeline *timeline);

/* Spreads `amount` evenly from `from` to `to`. */
void timeline_add(struct timeline *timeline, uint64_t from, uint64_t to, uint64_t amount);

/* Doubles the step of the finer one until both have the same. */
void timeline_align(struct timeline *one, struct timeline *other);

/* Adds `part`, which may become coarser, to `sum`. */
void timeline_merge(struct timeline *sum, struct timeline *part);
