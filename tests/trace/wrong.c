/* Programs with an error in their use of MPI, for three ranks. One that hangs ends itself. */
#include "../collector/programs/scenario.h"

#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { HANG_SECONDS = 2 };

static int out[1 << 18], in[1 << 18];

static void order(void)
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Bcast(out, 0, MPI_INT, 0, WORLD);
    if (rank != 1)
        MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, WORLD);
}

static void missing(void)
{
    if (rank != 2)
        MPI_Bcast(out, 0, MPI_INT, 0, WORLD);
}

static void root(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Bcast(out, 1, MPI_INT, 0, copy);
    MPI_Bcast(out, 0, MPI_INT, rank / 2, copy);
}

static void operation(void)
{
    MPI_Pcontrol(0);
    for (int i = 0; i < 3; i++)
        MPI_Allreduce(out, in, 1, MPI_INT, rank == 2 ? MPI_MAX : MPI_SUM, WORLD);
}

/* MPI ends the job here. Only one rank fails, and the others stay away from the launcher: Open MPI
 * 4.1's may deadlock if it kills a rank that is speaking to it. */
static void amount(void)
{
    alarm(HANG_SECONDS);
    if (rank == 2) /* so that the others' calls are traced before MPI aborts */
        MPI_Recv(in, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(out, rank == 2 ? 1 : 2, MPI_INT, 0, WORLD);
    if (rank == 1)
        MPI_Send(out, 0, MPI_INT, 2, 0, WORLD);
    pause();
}

static void uneven_amount(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Gatherv(out, 1, MPI_INT, in, (int[]){1, 1, 2}, (int[]){0, 1, 2}, MPI_INT, 0, WORLD);
}

static void unreceived(void)
{
    for (int tag = 7; rank == 2 && tag <= 8; tag++)
        MPI_Send(out, 1, MPI_INT, 0, tag, WORLD);
    if (rank == 0)
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void deadlock(void)
{
    alarm(HANG_SECONDS);
    if (rank < 2)
        MPI_Send(out, LENGTH(out), MPI_INT, 1 - rank, 5, WORLD);
    MPI_Barrier(WORLD);
}

static void never_sent(void)
{
    MPI_Request request;
    alarm(HANG_SECONDS);
    if (rank == 2)
        pause();
    MPI_Irecv(in, 1, MPI_INT, rank ? 2 : MPI_ANY_SOURCE, 3, WORLD, &request);
    for (int done = 0; rank == 1 && !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void stall(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    pause();
}

/* Rank 0 stays in the last of many quick polls, most likely an untimed one, as if it had yielded
 * its CPU. Rank 1 pauses between its polls, so each leaves events, and the run ends long after the
 * trace's head was last written. */
static void unseen_polls(void)
{
    MPI_Request request;
    MPI_Errhandler handler;
    int done;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {1, 200000}}, NULL);
    if (rank == 2)
        pause();
    MPI_Comm_create_errhandler(stall, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Irecv(in, 1, MPI_INT, 2, 3, WORLD, &request);
    for (double end = now() + 0.3; rank == 1 || now() < end;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        work_for(rank * 10e-6);
    }
    MPI_Iprobe(1, -7, WORLD, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *listen_to_other(void *unused)
{
    MPI_Recv(in, 1, MPI_INT, 1 - rank, 4, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* The listeners wait for each other's ranks, whose main threads could still send. */
static void listeners(void)
{
    pthread_t listener;
    alarm(HANG_SECONDS);
    MPI_Barrier(WORLD);
    REQUIRE(rank == 2 || pthread_create(&listener, NULL, listen_to_other, NULL) == 0);
    pause();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"order", order, MPI_THREAD_SINGLE},
                                                {"missing", missing, MPI_THREAD_SINGLE},
                                                {"root", root, MPI_THREAD_SINGLE},
                                                {"operation", operation, MPI_THREAD_SINGLE},
                                                {"amount", amount, MPI_THREAD_SINGLE},
                                                {"uneven-amount", uneven_amount, MPI_THREAD_SINGLE},
                                                {"unreceived", unreceived, MPI_THREAD_SINGLE},
                                                {"deadlock", deadlock, MPI_THREAD_SINGLE},
                                                {"listeners", listeners, MPI_THREAD_MULTIPLE},
                                                {"never-sent", never_sent, MPI_THREAD_SINGLE},
                                                {"unseen-polls", unseen_polls, MPI_THREAD_SINGLE}};
    return play(scenarios, LENGTH(scenarios), argc, argv);
}
