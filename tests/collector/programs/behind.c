#include "behind.h"

#include <errno.h>
#include <mpi.h>

#pragma weak behind_init_done

static int leave(int result)
{
    errno = BEHIND_ERRNO;
    return result;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int result = PMPI_Init_thread(argc, argv, required, provided);
    behind_init_done();
    return leave(result);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    return leave(PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm));
}

int MPI_Finalize(void)
{
    return leave(PMPI_Finalize());
}
