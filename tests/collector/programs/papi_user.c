/* Counts an event with PAPI. It loads PAPI after MPI has started, unless it was linked with it. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

enum { NO_COUNTERS = 77 };

static void *papi;
#define PAPI(name) ((__typeof__(PAPI_##name) *)dlsym(papi, "PAPI_" #name))

static void work(void)
{
    work_for(0.05);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void count_for_itself(void)
{
    int events = PAPI_NULL;
    long long count = 0;
    papi = dlopen("libpapi.so", RTLD_NOW);
    REQUIRE(papi && !PAPI(is_initialized)());
    REQUIRE(PAPI(library_init)(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    REQUIRE(PAPI(create_eventset)(&events) == PAPI_OK);
    if (PAPI(add_named_event)(events, "perf::TASK-CLOCK") != PAPI_OK)
        exit(NO_COUNTERS);
    REQUIRE(PAPI(start)(events) == PAPI_OK);
    work();
    REQUIRE(PAPI(stop)(events, &count) == PAPI_OK && count > 0);
    PAPI(shutdown)();
    fputs("counted\n", stdout); /* in one piece, also where MPI has turned buffering off */
}

static void ask_the_kernel(void)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
    if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0)
        exit(NO_COUNTERS);
}

/* Touches a known amount of memory, and states the CPU time that it took. */
static void leave_it_to_the_collector(void)
{
    enum { BYTES = 200 << 20 };
    clock_t start = clock();
    volatile char *memory = malloc(BYTES);
    REQUIRE(memory);
    for (long i = 0; i < BYTES; i += 1024)
        memory[i] = 1;
    free((void *)memory);
    printf("cpu %d %f\n", rank, (double)(clock() - start) / CLOCKS_PER_SEC);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"itself", count_for_itself, MPI_THREAD_SINGLE},
        {"kernel", ask_the_kernel, MPI_THREAD_SINGLE},
        {"collector", leave_it_to_the_collector, MPI_THREAD_SINGLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
