/* A library that uses whichever MPI it was linked with, and says what it got. */
#include <stdio.h>
#include <string.h>

#include "handle_free.h"

static void describe(const char *step, int result)
{
    char name[LONGEST_TEXT] = "";
    int length, started = -1;
    MPI_Initialized(&started);
    MPI_Get_processor_name(name, &length);
    printf("%s: result %d, started %d, %s\n", step, result, started,
           strcmp(name, "stub") == 0 ? "stub" : "real");
}

void plugin_start(void)
{
    describe("init", MPI_Init(NULL, NULL));
}

void plugin_finish(void)
{
    describe("pcontrol", MPI_Pcontrol(1));
    printf("finalize: result %d\n", MPI_Finalize());
}
