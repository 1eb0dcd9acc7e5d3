#include "collector_layer.h"

#include <mpi.h>
#include <time.h>

static double seconds;

double layer_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double layer_seconds(void)
{
    return seconds;
}

int MPI_Init(int *argc, char ***argv)
{
    double start = layer_now();
    int result = PMPI_Init(argc, argv);
    seconds = layer_now() - start;
    return result;
}

int MPI_Finalize(void)
{
    double start = layer_now();
    int result = PMPI_Finalize();
    seconds = layer_now() - start;
    return result;
}
