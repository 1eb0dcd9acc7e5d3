/* For the merger's own files. Each kind of sum takes the records in turn, and then fills its
 * members of the run and frees itself. */
#pragma once

#include "ingest/merge.h"

struct call_sums *call_sums_new(void);
void call_sums_add(struct call_sums *sums, const struct record *record);
void call_sums_finish(struct call_sums *sums, struct run *run);

struct extra_sums *extra_sums_new(struct parts parts);
void extra_sums_add(struct extra_sums *sums, const struct part *part, const struct record *record);
void extra_sums_finish(struct extra_sums *sums, struct run *run);

/* A rank's time in MPI, for each of its threads. */
static inline double rank_mpi_ns(const struct record_rank *rank)
{
    return (double)rank->mpi_ns / (double)rank->threads;
}

/* Adds a count. A sum too large for 63 bits stops there, and marks the run as a lower bound. */
static inline void add_count(int64_t *sum, int64_t count, unsigned *flags)
{
    if (__builtin_add_overflow(*sum, count, sum)) {
        *sum = INT64_MAX;
        *flags |= RUN_INCOMPLETE;
    }
}
