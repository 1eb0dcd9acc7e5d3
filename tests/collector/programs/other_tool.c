/* Another PMPI tool. It counts MPI_Allreduce, and puts a barrier of its own before each. */
#include <mpi.h>
#include <stdio.h>

static int starts, reductions;

int MPI_Init(int *argc, char ***argv)
{
    starts++;
    return PMPI_Init(argc, argv);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    reductions++;
    PMPI_Barrier(comm);
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Finalize(void)
{
    printf("the other tool saw %d start and %d reductions\n", starts, reductions);
    return PMPI_Finalize();
}
