/* The synthetic site's applications. The executables' names are those of real codes, so that the
 * shipped patterns know them. Their habits are invented, and say nothing about those codes. */
#pragma once

#include <stddef.h>

enum habit {
    /* Where most of the time goes. */
    HALO,
    SHIFT,
    BLOCKING,
    SOLVER,
    FFT,
    DENSE,
    PARTICLES,
    LOCKSTEP,
    FARM,
    ONE_SIDED,
    PERSISTENT,
    /* What some do besides. */
    PLAIN,
    FILES,
    OVERLAP,
    NEIGHBORS,
    PARTITIONED,
    LARGE_COUNT,
    SESSIONS,
    /* What all do. */
    SETUP
};

enum threading {
    UNTHREADED,
    FUNNELED,
    SERIALIZED,
    NEEDLESSLY_MULTIPLE, /* asks for MPI_THREAD_MULTIPLE, but calls from one thread */
    MULTIPLE
};

struct app {
    const char *executable; /* or a Python script */
    double popularity;
    double growth;       /* of its use over the two years, from -1 to 1 */
    double width;        /* how much more often than others it spans nodes */
    double mpi_fraction; /* typical at 32 ranks */
    enum habit first, second, extra;
    enum threading threading;
};

/* The first are installed for all; users keep their own copies of the rest. */
enum { APP_COUNT = 64, INSTALLED_APPS = 55 };

extern const struct app apps[APP_COUNT];
