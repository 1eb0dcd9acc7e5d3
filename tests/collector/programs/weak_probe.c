/* A serial program that would use MPI if it were there. */
#include <stdio.h>

#include "handle_free.h"

#pragma weak MPI_Initialized
#pragma weak MPI_Init

int main(void)
{
    int started = 0;
    if (MPI_Initialized) {
        started = 1;
        MPI_Initialized(&started);
    }
    puts(started ? "under MPI" : "serial");
    puts(MPI_Init && MPI_Init(NULL, NULL) == 0 ? "MPI starts" : "MPI does not start");
    return 0;
}
