/* How the replay's ranks keep in step. All of it uses point-to-point calls or nonblocking
 * collectives, which no forced algorithm and no rule affects. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

#include "base/error.h"

int team_rank(MPI_Comm comm);
int team_size(MPI_Comm comm);

/* The world's first ranks; MPI_COMM_NULL on the others. The caller frees it. */
MPI_Comm team_first(int ranks);

/* How many nodes the ranks are on. */
int team_nodes(MPI_Comm comm);

/* A barrier that all ranks leave at nearly the same moment. */
void team_synchronise(MPI_Comm comm);

/* Replaces each value with its maximum over the ranks. */
void team_maximum(MPI_Comm comm, double *values, int count);

/* Whether it is true on any rank. Those that come early sleep, so that ranks with no part in a
 * measurement do not disturb it. */
bool team_any(MPI_Comm comm, bool mine);

/* Gives every rank of the world -1 and the first failed rank's error, if there is one; or else 0.
 */
int team_agree(int result, struct error *err);
