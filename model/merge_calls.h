/* For merge.c: sums of the calls of a run's nodes. */
#pragma once

#include "model/run.h"

struct call_sums *call_sums_new(struct run *run);
void call_sums_add(struct call_sums *sums, const struct run *node);
/* Gives the run its calls and its waiting, and frees the sums. */
void call_sums_finish(struct call_sums *sums);

/* A sum too large for 63 bits stops there, and marks the run as a lower bound. */
static inline void add_count(struct run *run, int64_t *sum, int64_t count)
{
    if (__builtin_add_overflow(*sum, count, sum)) {
        *sum = INT64_MAX;
        run->flags |= RUN_INCOMPLETE;
    }
}

/* Adds whole nanoseconds, so that rounding errors do not build up. */
static inline void add_seconds(double *sum, double seconds)
{
    *sum = seconds_from_ns(ns_from_seconds(*sum) + ns_from_seconds(seconds));
}
