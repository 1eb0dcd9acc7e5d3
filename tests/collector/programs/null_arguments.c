/* Calls each function named on the command line with all arguments zero, under MPI_ERRORS_RETURN,
 * and prints the class of each result. Some functions crash on that, and the next one follows. */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "scenario.h"

/* No MPI function has more arguments, and a caller may pass more than a function takes. */
typedef int any_function(long, long, long, long, long, long, long, long, long, long, long, long,
                         long, long);

static sigjmp_buf after_crash;

static void recover(int signal)
{
    siglongjmp(after_crash, signal);
}

static void try_out(const char *name)
{
    any_function *function = (any_function *)dlsym(RTLD_DEFAULT, name);
    REQUIRE(function);
    printf("%s ", name);
    if (sigsetjmp(after_crash, true)) {
        puts("crashes");
        return;
    }
    /* Given a bad info, ROMIO frees a handle that it never set, so what happens depends on what
     * was on the stack. It refuses the null communicator before that. */
    long first = strcmp(name, "MPI_File_open") == 0 ? (long)MPI_COMM_NULL : 0;
    int class = function(first, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    MPI_Error_class(class, &class);
    printf("%d\n", class);
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    setvbuf(stdout, NULL, _IONBF, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL);
    for (int i = 1; i < argc; i++)
        try_out(argv[i]);
    return MPI_Finalize();
}
