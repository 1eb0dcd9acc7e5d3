/* Uneven blocks are counted one by one, and arguments that MPI ignores are never read.
 * expect: select bytes_sent, bytes_received from calls where function = 'MPI_Alltoallv' => 4044,4044
 * expect: select sum(messages), min(low), max(high) from sizes where function = 'MPI_Alltoallv' => 3,4,4095
 * expect: select bytes_sent, bytes_received from calls where function = 'MPI_Allgather' => 64,128
 * expect: select bytes_sent, bytes_received from calls where function = 'MPI_Gatherv' => 24,24
 * expect: select bytes_sent, bytes_received from calls where function = 'MPI_Bcast' => 400,400
 */
#include <mpi.h>
#include <stddef.h>

static int in[2000], out[2000];

int main(int argc, char **argv)
{
    int rank, offsets[2] = {0, 1000};
    int sent[2][2] = {{1, 1000}, {10, 0}}, received[2][2] = {{1, 10}, {1000, 0}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Alltoallv(out, sent[rank], offsets, MPI_INT, in, received[rank], offsets, MPI_INT,
                  MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 8, MPI_INT, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Gatherv(out, 3, MPI_INT, in, (int[]){3, 3}, offsets, MPI_INT, 0, MPI_COMM_WORLD);
    else
        MPI_Gatherv(out, 3, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
    MPI_Bcast(in, 100, MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
