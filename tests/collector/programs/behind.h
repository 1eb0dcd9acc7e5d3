/* A PMPI layer that sits behind the collector, so that a test has the last word inside a call. */
#pragma once

/* What errno is when MPI_Init_thread, MPI_Allreduce or MPI_Finalize returns. */
enum { BEHIND_ERRNO = 4242 };

/* The program defines this. It is called when MPI has started, before the collector knows. */
void behind_init_done(void);
