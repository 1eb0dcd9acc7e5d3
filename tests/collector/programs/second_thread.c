/* MPI's whole life is in a thread that ends before the process does. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

static void *use_mpi(void *result)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Barrier(MPI_COMM_WORLD);
    *(int *)result = MPI_Finalize();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    int result = -1;
    if (pthread_create(&thread, NULL, use_mpi, &result) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    printf("MPI_Finalize returned %d\n", result);
    return 0;
}
