/* What the test programs share. A program is a table of scenarios, and its first argument names
 * the one to play between MPI_Init_thread and MPI_Finalize. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))

/* With -DLARGE_COUNTS, FORM(MPI_Send) is MPI_Send_c. */
#ifdef LARGE_COUNTS
#define FORM(function) function##_c
typedef MPI_Count count_type;
typedef MPI_Aint offset_type;
#else
#define FORM(function) function
typedef int count_type;
typedef int offset_type;
#endif

struct scenario {
    const char *name;
    void (*play)(void);
    int thread_level;
};

/* In MPI_COMM_WORLD. */
static int rank, ranks;

_Noreturn static inline void give_up(const char *condition, int line)
{
    fprintf(stderr, "rank %d, line %d: not true: %s\n", rank, line, condition);
    abort();
}

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline void work_for(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        continue;
}

static inline void pause_for(double seconds)
{
    time_t whole = (time_t)seconds;
    struct timespec time = {whole, (long)((seconds - (double)whole) * 1e9)};
    REQUIRE(nanosleep(&time, NULL) == 0); /* no signal may cut it short */
}

static inline MPI_Datatype contiguous(int count, MPI_Datatype element)
{
    MPI_Datatype type;
    MPI_Type_contiguous(count, element, &type);
    MPI_Type_commit(&type);
    return type;
}

static inline int play(const struct scenario *scenarios, int count, int argc, char **argv)
{
    for (int i = 0; argc > 1 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        int provided;
        MPI_Init_thread(&argc, &argv, scenarios[i].thread_level, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        scenarios[i].play();
        return MPI_Finalize();
    }
    give_up("the first argument names a scenario", __LINE__);
}
