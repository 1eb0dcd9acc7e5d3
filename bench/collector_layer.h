/* A PMPI layer behind the collector. It times the MPI library alone: its start and end, which vary
 * by more than all that the collector adds to them. */
#pragma once

/* The monotonic clock, in seconds. */
double layer_now(void);

/* How long the library took for the latest MPI_Init or MPI_Finalize. */
double layer_seconds(void);
