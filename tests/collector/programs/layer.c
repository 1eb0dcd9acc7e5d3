/* A layer that translates between ABIs, in three builds. -DLAYER has MPI's names with handles of
 * its own, and opens the real MPI with local scope. -DADAPTER calls that MPI for it. The third is
 * the program. */
#include <dlfcn.h>
#include <stdlib.h>

enum { LAYER_WORLD = 2 };

#if defined(ADAPTER)
#include <mpi.h>

int adapter_init(void)
{
    return MPI_Init(NULL, NULL);
}

/* MPI-IO makes the library call its own PMPI_ names. */
int adapter_barrier(void)
{
    MPI_File file;
    return MPI_File_open(MPI_COMM_WORLD, "out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                         &file) ||
           MPI_File_close(&file) || MPI_Barrier(MPI_COMM_WORLD);
}

int adapter_finalize(void)
{
    return MPI_Finalize();
}
#elif defined(LAYER)
static void *adapter;

static int call(const char *name)
{
    return ((int (*)(void))dlsym(adapter, name))();
}

int MPI_Init(void)
{
    dlopen(getenv("REAL_MPI"), RTLD_LAZY | RTLD_LOCAL);
    adapter = dlopen(getenv("ADAPTER"), RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND);
    return call("adapter_init");
}

int MPI_Barrier(long comm)
{
    return comm != LAYER_WORLD || call("adapter_barrier");
}

int MPI_Finalize(void)
{
    return call("adapter_finalize");
}
#else
int MPI_Init(void), MPI_Barrier(long comm), MPI_Finalize(void);

int main(void)
{
    int failed = MPI_Init();
    for (int i = 0; i < 2; i++)
        failed |= MPI_Barrier(LAYER_WORLD);
    return failed | MPI_Finalize();
}
#endif
