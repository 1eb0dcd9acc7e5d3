/* Preloaded, it makes every MPI_Allreduce slow. */
#include <mpi.h>
#include <unistd.h>

enum { DELAY_MICROSECONDS = 80000 };

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    usleep(DELAY_MICROSECONDS);
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}
