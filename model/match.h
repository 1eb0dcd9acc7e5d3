/* Decides which parts make up a run.
 *
 * The parts of a run have the same owner, cluster, job, restart count, world size and launcher's
 * hint; their times overlap, give or take CLOCK_SKEW_US; and no rank is in two of them. Where parts
 * that overlap do share a rank, they come from runs side by side that cannot be told apart, so each
 * stays alone. A part with all the ranks is a run by itself.
 *
 * Runs that then still lack ranks are joined across a gap of up to CLOCK_ERROR_US, if the launcher
 * gave a hint and they share no rank: one node's clock is wrong. */
#pragma once

#include "model/part.h"

/* Stretches of the list that was matched, each in the order of its ranks. */
struct matches {
    struct parts *at; /* the caller frees this, and nothing in it */
    size_t count;
};

/* Reorders the parts, which must have different ids, and marks those that are ambiguous. One that
 * is marked already makes all that overlap it so. */
struct matches match_parts(struct parts parts);

bool part_is_whole(const struct part *part);
/* Whether every rank of the run is there, and reached the end of MPI. */
bool match_is_complete(struct parts run);

/* Gives a matched run's id. `attempt` counts from 0, and each gives another id, for when the last
 * was taken. The first does not depend on which parts have come, if the launcher gave a hint. */
void match_run_id(struct parts run, unsigned attempt, char id[RUN_ID_LENGTH + 1]);
