/* One rank's life: it starts, makes rounds of calls of changing size, and ends. Prints the seconds
 * added to MPI_Init and to MPI_Finalize, the resident KiB just before the end, and the seconds
 * that the rounds took.
 * usage: collector_life ROUNDS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collector_layer.h"

enum { DECIMAL = 10, SIZES = 64, LINE_LENGTH = 256 };

static long resident_kib(void)
{
    char line[LINE_LENGTH];
    long kib = -1;
    FILE *totals = fopen("/proc/self/smaps_rollup", "r");
    if (!totals)
        return kib;
    while (fgets(line, sizeof line, totals))
        if (strncmp(line, "Rss:", strlen("Rss:")) == 0)
            kib = strtol(line + strlen("Rss:"), NULL, DECIMAL);
    fclose(totals);
    return kib;
}

static void make_calls(int count)
{
    static double out[SIZES], in[SIZES];
    MPI_Request request;
    MPI_Irecv(in, SIZES, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(out, count, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, DECIMAL) : 0;
    double start = layer_now();
    MPI_Init(&argc, &argv);
    double added_to_init = layer_now() - start - layer_seconds();
    start = layer_now();
    for (long round = 0; round < rounds; round++)
        make_calls((int)(round % SIZES));
    double calling = layer_now() - start;
    long kib = resident_kib();
    start = layer_now();
    MPI_Finalize();
    double added_to_finalize = layer_now() - start - layer_seconds();
    printf("%f %f %ld %f\n", added_to_init, added_to_finalize, kib, calling);
    return 0;
}
