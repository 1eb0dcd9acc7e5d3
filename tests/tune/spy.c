/* Preloaded into the replay: counts in how many calls of MPI_Allreduce rank 1 applies the
 * operation, which tells the algorithms apart. It serves the sizes 8 and 16 bytes. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { SMALL_BYTES = 8, SIZES = 2 };

static int applied, calls[SIZES], reduced[SIZES];

static void add(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    applied = 1;
    for (int i = 0; i < *count; i++)
        ((uint64_t *)in_out)[i] += ((uint64_t *)in)[i];
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    PMPI_Op_create(add, 1, &op);
    applied = 0;
    int result = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    int size = count * sizeof(uint64_t) > SMALL_BYTES;
    calls[size]++;
    reduced[size] += applied;
    PMPI_Op_free(&op);
    return result;
}

int MPI_Finalize(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int size = 0; rank == 1 && size < SIZES; size++)
        fprintf(stderr, "rank 1 reduced in %d%% of the calls of %d bytes\n",
                100 * reduced[size] / calls[size], SMALL_BYTES << size);
    return PMPI_Finalize();
}
