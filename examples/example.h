/* What the C examples share. Each takes a problem size, checks its own result and prints one line.
 */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXAMPLE_ROOT = 0, EXAMPLE_USAGE = 2 };

/* Ends the whole run. */
_Noreturn static inline void example_abort(int code, const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, code);
    exit(code);
}

/* The program's argument at `place`, which must be a positive number, or else `fallback`. */
static inline int example_argument(int argc, char **argv, int place, int fallback)
{
    enum { DECIMAL = 10, LARGEST = 100 * 1000 * 1000 };
    if (place >= argc)
        return fallback;
    char *end;
    long value = strtol(argv[place], &end, DECIMAL);
    if (*end || value < 1 || value > LARGEST)
        example_abort(EXAMPLE_USAGE, "arguments must be numbers from 1 to 100000000");
    return (int)value;
}

/* Zeroed numbers, which the caller frees. */
static inline double *example_numbers(size_t count)
{
    double *numbers = calloc(count, sizeof *numbers);
    if (!numbers)
        example_abort(EXIT_FAILURE, "out of memory: choose a smaller size");
    return numbers;
}

/* Reports the largest of the ranks' errors, finalises MPI and gives the program's exit code. */
static inline int example_finish(const char *problem, double error, double tolerance)
{
    int rank;
    double largest = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Reduce(&error, &largest, 1, MPI_DOUBLE, MPI_MAX, EXAMPLE_ROOT, MPI_COMM_WORLD);
    if (rank == EXAMPLE_ROOT)
        printf("%s: %s (error %.1e)\n", problem, largest <= tolerance ? "right" : "WRONG", largest);
    MPI_Finalize();
    return error <= tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
