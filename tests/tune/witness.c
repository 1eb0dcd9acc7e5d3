/* Shows which algorithm MPI_Allreduce runs, by which ranks apply the operation. For each size in
 * bytes on the command line, rank 0 prints a line with one digit a rank: 1 if it did. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS = 16, MOST_BYTES = 1 << 16 };

static char applied;

static void note_use(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)in, (void)in_out, (void)count, (void)type;
    applied = '1';
}

int main(int argc, char **argv)
{
    static char send[MOST_BYTES], receive[MOST_BYTES];
    int rank;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(note_use, 1, &op);
    for (int i = 1; i < argc; i++) {
        char digits[MOST_RANKS + 1] = "";
        applied = '0';
        MPI_Allreduce(send, receive, (int)strtol(argv[i], NULL, 10), MPI_BYTE, op, MPI_COMM_WORLD);
        MPI_Gather(&applied, 1, MPI_CHAR, digits, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
        if (rank == 0)
            puts(digits);
    }
    MPI_Finalize();
    return 0;
}
