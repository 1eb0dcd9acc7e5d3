/* The ranks of the run, whether the program has MPI_COMM_WORLD or only sessions. */
#pragma once

#include "collector/mpi/library.h"
#include "collector/node/node.h"

extern HIDDEN struct world {
    int rank, size;
    int local_ranks; /* on this node by the launcher's word, or -1 */
    bool is_on_one_node;
    const struct node *node;
} world;

/* Each tells of an initialisation that has succeeded, or of a finalisation that is about to come.
 * `session` is NULL for MPI_Init and MPI_Finalize. The first fills in `rank` and `size`, and is
 * false if MPI is not really up. */
bool world_open(const session_handle *session);
void world_close(const session_handle *session);

/* Translates ranks of a communicator's group, or remote group, to the world's or from them. A rank
 * that the other does not have becomes MPI_UNDEFINED. False if it cannot be done. */
enum direction { TO_WORLD, FROM_WORLD };
bool world_translate(MPI_Comm comm, bool is_remote, enum direction direction, int count,
                     const int *ranks, int *translated);

/* The world rank of one member, or -1. */
int world_rank_in(MPI_Comm comm, int member);
