/* A preloaded fault: now and then, MPI_Alltoall flips a bit in its last block. */
#include <mpi.h>
#include <stddef.h>

enum { PERIOD = 50 };

int MPI_Alltoall(const void *send, int send_count, MPI_Datatype send_type, void *receive, int count,
                 MPI_Datatype type, MPI_Comm comm)
{
    static int calls;
    int result = PMPI_Alltoall(send, send_count, send_type, receive, count, type, comm);
    int rank, size, bytes;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_size(type, &bytes);
    if (rank == size - 1 && calls++ % PERIOD == 0)
        ((char *)receive)[(size_t)size * count * bytes - 1] ^= 1;
    return result;
}
