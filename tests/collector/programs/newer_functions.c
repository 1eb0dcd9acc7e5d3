/* Uses newer functions only where the MPI has them, as mpi4py does. It is a program or a plug-in.
 */
#include <stdio.h>

#include "handle_free.h"

/* Of MPI 4.0 and 4.1. */
int MPI_Info_create_env(int argc, char **argv, void *info) __attribute__((weak));
int MPI_Buffer_flush(void) __attribute__((weak));
int PMPI_Buffer_flush(void) __attribute__((weak));
#pragma weak MPI_Pcontrol

static void list_functions(void)
{
    printf("has %d %d %d\n", MPI_Info_create_env != NULL, MPI_Buffer_flush != NULL,
           PMPI_Buffer_flush != NULL);
}

void plugin_start(void)
{
    int started;
    MPI_Initialized(&started);
    list_functions();
    MPI_Init(NULL, NULL);
}

void plugin_finish(void)
{
    list_functions();
    if (MPI_Pcontrol)
        MPI_Pcontrol(1);
    MPI_Finalize();
}

int main(void)
{
    plugin_start();
    plugin_finish();
    return 0;
}
