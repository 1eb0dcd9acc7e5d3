/* The members of a record that never change: who runs what, where, and on which MPI. */
#pragma once

#include "collector/core/rank_stats.h"
#include "collector/mpi/library.h"
#include "collector/record/launch.h"

/* The record's words, or NULL if they are not known. */
struct thread_levels {
    const char *required, *provided;
};

struct thread_levels levels_of_world(int required);
struct thread_levels levels_of_session(MPI_Info hints, session_handle session);

/* Call once MPI is up. False if there is no memory. */
bool description_write(struct rank_stats *stats, const struct settings *settings,
                       const struct launch *launch, struct thread_levels levels);
