/* Prints the nanoseconds per call of three patterns of MPI calls on one rank, as one line. Each
 * figure is that of the quickest of many short batches, which nothing has interrupted. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 150, CALLS_PER_BATCH = 4000, NEIGHBOURS = 8, UNUSED_TAG = 99 };

/* Each pattern returns the number of calls that it has made. */

static int allreduce(void)
{
    static double own, sum;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static int empty_iprobe(void)
{
    int has_message;
    MPI_Iprobe(0, UNUSED_TAG, MPI_COMM_WORLD, &has_message, MPI_STATUS_IGNORE);
    return 1;
}

static int halo_exchange(void)
{
    static double ghosts[NEIGHBOURS], edges[NEIGHBOURS];
    MPI_Request requests[2 * NEIGHBOURS], *request = requests;
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* which GCC takes for an empty array */
    for (int side = 0; side < NEIGHBOURS; side++)
        MPI_Irecv(&ghosts[side], 1, MPI_DOUBLE, 0, side, MPI_COMM_WORLD, request++);
    for (int side = 0; side < NEIGHBOURS; side++)
        MPI_Isend(&edges[side], 1, MPI_DOUBLE, 0, side, MPI_COMM_WORLD, request++);
    MPI_Waitall(2 * NEIGHBOURS, requests, ignored);
    return 2 * NEIGHBOURS + 1;
}

static long long clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static double ns_per_call(int (*pattern)(void))
{
    double quickest = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        int calls = 0;
        long long started = clock_ns();
        while (calls < CALLS_PER_BATCH)
            calls += pattern();
        double each = (double)(clock_ns() - started) / calls;
        if (batch == 0 || each < quickest)
            quickest = each;
    }
    return quickest;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    printf("%.2f", ns_per_call(allreduce));
    printf(" %.2f", ns_per_call(empty_iprobe));
    printf(" %.2f\n", ns_per_call(halo_exchange));
    return MPI_Finalize();
}
