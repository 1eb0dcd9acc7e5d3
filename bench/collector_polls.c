/* Polls in vain between bits of work, and prints the polls and the true MPI fraction, from the
 * layer that times each one.
 * usage: collector_polls PATTERN     on one rank */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "collector_layer.h"

enum { REQUESTS = 4000, TAG = 1 };
static const double RUN_SECONDS = 0.3;

/* A poll's cost grows with the requests that it looks at. Of each `period` polls, the first
 * `long_polls` look at all of them, which would mislead a sampler with the same rhythm. */
static const struct pattern {
    const char *name;
    int requests, period, long_polls;
    double work_seconds;
} PATTERNS[] = {
    {"light", 1, 1, 0, 1e-6},        {"steady", 100, 1, 0, 0.5e-6},
    {"rhythmic", 20, 16, 1, 0.5e-6}, {"bursts", 20, 4096, 64, 0.5e-6},
    {"rare", 20, 1000, 1, 0.5e-6},
};

/* The time of one reading: the part of the layer's two that the collector sees and it does not. */
static double clock_cost(void)
{
    enum { BATCHES = 20, READINGS = 1000 };
    double least = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = layer_now(), end = start;
        for (int i = 0; i < READINGS; i++)
            end = layer_now();
        if (end - start < least)
            least = end - start;
    }
    return least / READINGS;
}

static void poll_and_work(const struct pattern *pattern, double overhead)
{
    static MPI_Request requests[REQUESTS];
    double begin = layer_now(), time = begin, inside = 0;
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF, &requests[i]);
    inside += layer_now() - begin;
    long polls = 0;
    for (; time < begin + RUN_SECONDS; polls++) {
        int count = polls % pattern->period < pattern->long_polls ? REQUESTS : pattern->requests;
        int place, done;
        MPI_Testany(count, requests, &place, &done, MPI_STATUS_IGNORE);
        double end = layer_now();
        inside += layer_seconds() + overhead;
        while ((time = layer_now()) < end + pattern->work_seconds)
            continue;
    }
    for (int i = 0; i < REQUESTS; i++) {
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    inside += layer_now() - time;
    printf("%ld %f\n", polls, inside / (layer_now() - begin));
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof PATTERNS / sizeof *PATTERNS; i++) {
        if (strcmp(argv[1], PATTERNS[i].name) != 0)
            continue;
        double overhead = clock_cost();
        MPI_Init(&argc, &argv);
        poll_and_work(&PATTERNS[i], overhead);
        return MPI_Finalize();
    }
    fputs("usage: collector_polls light|steady|rhythmic|bursts|rare\n", stderr);
    return 2;
}
