/* Starts a few threads after MPI_Init, and says on how many CPUs each may run, and the first. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

static void *say_where(void *unused)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int first = 0;
    while (!CPU_ISSET(first, &cpus))
        first++;
    printf("%d@%d ", CPU_COUNT(&cpus), first);
    return unused;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, say_where, NULL);
        pthread_join(thread, NULL);
    }
    puts("");
    return MPI_Finalize();
}
