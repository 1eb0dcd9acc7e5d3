/* A preloaded fault: now and then, MPI_Alltoall flips a bit in its last block. */
#include <mpi.h>
#include <stddef.h>

enum { PERIOD = 50 };

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    static int calls;
    int result = PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    int rank, size, bytes;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_size(recvtype, &bytes);
    if (rank == size - 1 && calls++ % PERIOD == 0)
        ((char *)recvbuf)[(size_t)size * recvcount * bytes - 1] ^= 1;
    return result;
}
