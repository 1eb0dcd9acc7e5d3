/* Makes the MPI library behind it act as a vendor's: it has the name in $BANNER, and sets variables
 * as it starts. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int PMPI_Get_library_version(char *version, int *resultlen)
{
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", getenv("BANNER"));
    return MPI_SUCCESS;
}

int MPI_Init(int *argc, char ***argv)
{
    setenv("FI_GIVEN", "library", 1);
    setenv("FI_ADDED", "library", 1);
    puts(getenv("FI_GIVEN"));
    return ((int (*)(int *, char ***))dlsym(RTLD_NEXT, "MPI_Init"))(argc, argv);
}
