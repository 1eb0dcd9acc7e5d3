/* Polls in vain between bits of work, and prints the polls and the true MPI fraction: the share of
 * the run that did not go on the work, which times itself. Last comes the share for which the
 * thread was off its CPU.
 * usage: collector_polls PATTERN     on one rank */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { REQUESTS = 4000, TAG = 1, RUN_NS = 300000000 };

/* A poll's cost grows with the requests that it looks at. Of each `period` polls, the first
 * `long_polls` look at all of them, which would mislead a sampler with the same rhythm.
 * A period may end with a longer task and then a poll that finds something, and must not be blamed
 * for the task. */
static const struct pattern {
    const char *name;
    int requests, period, long_polls, work_ns, task_ns;
} PATTERNS[] = {
    {"light", 1, 1, 0, 1000, 0},     {"steady", 100, 1, 0, 500, 0},
    {"rhythmic", 20, 16, 1, 500, 0}, {"bursts", 20, 4096, 64, 500, 0},
    {"rare", 20, 1000, 1, 500, 0},   {"tasks", 20, 300, 0, 500, 15000},
};

static long long clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* The time of one reading, which is what a bit of work takes beyond its first and last. */
static double clock_cost_ns(void)
{
    enum { BATCHES = 20, READINGS = 1000 };
    long long least = RUN_NS;
    for (int batch = 0; batch < BATCHES; batch++) {
        long long start = now_ns(), end = start;
        for (int i = 0; i < READINGS; i++)
            end = now_ns();
        if (end - start < least)
            least = end - start;
    }
    return (double)least / READINGS;
}

static void poll_and_work(const struct pattern *pattern, double reading_ns)
{
    static MPI_Request requests[REQUESTS];
    long long cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    long long begin = now_ns(), time = begin, worked = 0;
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF, &requests[i]);
    long polls = 0;
    for (int beat = 0; time < begin + RUN_NS; polls++) {
        int count = beat < pattern->long_polls ? REQUESTS : pattern->requests, place, done;
        if (beat == 0 && pattern->task_ns)
            MPI_Iprobe(MPI_PROC_NULL, TAG, MPI_COMM_SELF, &done, MPI_STATUS_IGNORE);
        else
            MPI_Testany(count, requests, &place, &done, MPI_STATUS_IGNORE);
        long long start = now_ns();
        beat = (beat + 1) % pattern->period;
        long long until = start + pattern->work_ns + (beat == 0 ? pattern->task_ns : 0);
        while ((time = now_ns()) < until)
            continue;
        worked += time - start;
    }
    for (int i = 0; i < REQUESTS; i++) {
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    double outside = (double)worked + (double)polls * reading_ns;
    double on_cpu = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    double all = (double)(now_ns() - begin);
    printf("%ld %f %f\n", polls, 1 - outside / all, 1 - on_cpu / all);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof PATTERNS / sizeof *PATTERNS; i++) {
        if (strcmp(argv[1], PATTERNS[i].name) != 0)
            continue;
        double reading_ns = clock_cost_ns();
        MPI_Init(&argc, &argv);
        poll_and_work(&PATTERNS[i], reading_ns);
        return MPI_Finalize();
    }
    fputs("usage: collector_polls light|steady|rhythmic|bursts|rare|tasks\n", stderr);
    return 2;
}
