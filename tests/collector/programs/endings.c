/* Ways for a run to end, each after ten barriers. Some wait for the test to make the file `go`. */
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

enum { BARRIERS = 10, CODE = 7 };
static const double NAP = 0.005;

static void begin(void)
{
    for (int i = 0; i < BARRIERS; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void nap(void)
{
    usleep((useconds_t)(NAP * 1e6));
}

static void await_go(void)
{
    while (access("go", F_OK) != 0)
        nap();
}

/* Rank 1 goes on once rank 0 is past the barriers, and rank 0 never does. */
static void strand_rank_0(void)
{
    begin();
    if (rank == 0) {
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void by_abort(void)
{
    strand_rank_0();
    MPI_Abort(MPI_COMM_WORLD, CODE);
}

static void by_exit(void)
{
    strand_rank_0();
    exit(CODE);
}

static void by_kill(void)
{
    strand_rank_0();
    await_go();
    raise(SIGKILL);
}

static void by_kill_later(void)
{
    strand_rank_0();
    pause_for(2);
    raise(SIGKILL);
}

/* A scheduler sends SIGTERM to every rank. */
static void by_time_limit(void)
{
    pid_t other = getpid();
    MPI_Bcast(&other, sizeof other, MPI_BYTE, 0, MPI_COMM_WORLD);
    strand_rank_0();
    await_go();
    kill(other, SIGTERM);
    raise(SIGTERM);
}

static void after_asking_for_a_snapshot(void)
{
    strand_rank_0();
    MPI_Pcontrol(2);
    raise(SIGKILL);
}

static void in_good_time(void)
{
    begin();
    await_go();
}

/* Rank 0 waits in MPI_Finalize for a rank that never gets there. */
static void while_finalising(void)
{
    begin();
    if (rank == 1) {
        await_go();
        raise(SIGKILL);
    }
}

/* The survivor calls a new function only after the other has gone. */
static void outlive(int victim)
{
    pid_t pid = getpid();
    begin();
    MPI_Bcast(&pid, sizeof pid, MPI_BYTE, victim, MPI_COMM_WORLD);
    if (rank == victim)
        raise(SIGKILL);
    while (kill(pid, 0) == 0)
        nap();
    MPI_Allreduce(MPI_IN_PLACE, &victim, 1, MPI_INT, MPI_MAX, MPI_COMM_SELF);
    await_go();
    raise(SIGKILL);
}

static void rank_0_first(void)
{
    outlive(0);
}

static void rank_1_first(void)
{
    outlive(1);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"at-once", begin, MPI_THREAD_SINGLE},
        {"on-go", in_good_time, MPI_THREAD_SINGLE},
        {"abort", by_abort, MPI_THREAD_SINGLE},
        {"exit", by_exit, MPI_THREAD_SINGLE},
        {"kill", by_kill, MPI_THREAD_SINGLE},
        {"kill-later", by_kill_later, MPI_THREAD_SINGLE},
        {"time-limit", by_time_limit, MPI_THREAD_SINGLE},
        {"snapshot-then-kill", after_asking_for_a_snapshot, MPI_THREAD_SINGLE},
        {"kill-while-finalising", while_finalising, MPI_THREAD_SINGLE},
        {"rank-0-first", rank_0_first, MPI_THREAD_SINGLE},
        {"rank-1-first", rank_1_first, MPI_THREAD_SINGLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
