/* Each rank sends ten messages of 100 * (rank + 1) bytes to the next, and all reduce five times.
 * Then each saves a snapshot, says so with a file, and waits for the file `go`. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { MESSAGES = 10, REDUCTIONS = 5, UNIT_BYTES = 100, MOST_BYTES = 4096, NAP_US = 10000 };

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(NAP_US);
}

/* Through files, so that no rank is inside an MPI call when a snapshot is taken. */
static void meet(const char *stage, int rank, int ranks)
{
    char name[FILENAME_MAX];
    snprintf(name, sizeof name, "%s-%d", stage, rank);
    fclose(fopen(name, "w"));
    for (int other = 0; other < ranks; other++) {
        snprintf(name, sizeof name, "%s-%d", stage, other);
        await_file(name);
    }
}

int main(int argc, char **argv)
{
    static char out[MOST_BYTES], in[MOST_BYTES];
    int rank, ranks, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request request;
        MPI_Isend(out, UNIT_BYTES * (rank + 1), MPI_BYTE, (rank + 1) % ranks, 0, MPI_COMM_WORLD,
                  &request);
        MPI_Recv(in, MOST_BYTES, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < REDUCTIONS; i++)
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    meet("done", rank, ranks);
    MPI_Pcontrol(2);
    meet("saved", rank, ranks);
    await_file("go");
    return MPI_Finalize();
}
