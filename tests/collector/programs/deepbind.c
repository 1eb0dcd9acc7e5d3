/* With -DSOLVER, a library that communicates. Without, a program that starts MPI and opens that
 * library, with RTLD_DEEPBIND as Julia does if its second argument is "deep". */
#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

#ifdef SOLVER
int solve(void)
{
    return MPI_Barrier(MPI_COMM_WORLD);
}
#else
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    void *solver = dlopen(argv[1], RTLD_LAZY | (strcmp(argv[2], "deep") == 0 ? RTLD_DEEPBIND : 0));
    int result = ((int (*)(void))dlsym(solver, "solve"))();
    return result | MPI_Finalize();
}
#endif
