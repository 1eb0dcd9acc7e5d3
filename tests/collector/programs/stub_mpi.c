/* A serial stand-in for MPI, as solvers ship. With -DUNKNOWN it has the profiling interface too,
 * like a real MPI that the collector does not know. */
#include <stdio.h>

#include "handle_free.h"

static int started;

int MPI_Init(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return started++;
}

int MPI_Initialized(int *flag)
{
    *flag = started;
    return 0;
}

int MPI_Get_processor_name(char *name, int *length)
{
    *length = sprintf(name, "stub");
    return 0;
}

int MPI_Pcontrol(int level, ...)
{
    return level - 1;
}

int MPI_Finalize(void)
{
    return --started;
}

#ifdef UNKNOWN
int MPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "Unheard-of MPI 1.0");
    return 0;
}

#define ALSO_PROFILED(name) __typeof__(name) P##name __attribute__((alias(#name)))
ALSO_PROFILED(MPI_Init);
ALSO_PROFILED(MPI_Initialized);
ALSO_PROFILED(MPI_Get_processor_name);
ALSO_PROFILED(MPI_Get_library_version);
ALSO_PROFILED(MPI_Pcontrol);
ALSO_PROFILED(MPI_Finalize);
#endif
