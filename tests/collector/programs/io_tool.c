/* A stand-in for Darshan: it defines MPI_x and PMPI_x alike, wraps only the start, the end and
 * MPI-IO, and communicates for its report within MPI_Finalize. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int files;

int MPI_Init(int *argc, char ***argv)
{
    int result = NEXT(PMPI_Init)(argc, argv);
    return result | PMPI_Bcast(&files, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

int MPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    files++;
    return NEXT(PMPI_File_open)(comm, filename, amode, info, fh);
}

int MPI_Finalize(void)
{
    int ranks = 0;
    MPI_File log;
    PMPI_Allreduce(&(int){1}, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_File_open(MPI_COMM_WORLD, "tool.log", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &log);
    MPI_File_close(&log);
    printf("the I/O tool saw %d ranks and %d file\n", ranks, files);
    return NEXT(PMPI_Finalize)();
}

#define ALSO_PROFILED(name) __typeof__(name) P##name __attribute__((alias(#name)))
ALSO_PROFILED(MPI_Init);
ALSO_PROFILED(MPI_File_open);
ALSO_PROFILED(MPI_Finalize);
