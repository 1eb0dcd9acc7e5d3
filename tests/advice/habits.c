/* For each rule of the advice, a program with that habit and a near twin without it.
 *
 * usage: habits HABIT [twin]
 *
 * A habit is one round of communication, repeated for a fixed time. Sleep stands for computing,
 * because it keeps its length on a busy machine. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { KIB = 1024, MIB = KIB * KIB, BURST = 200, EAGER_LIMIT = 8255 };

static const double run_seconds = 0.25;
static const double turn_seconds = 0.15;
static const double step_seconds = 0.02;

static char outgoing[2 * MIB], incoming[2 * MIB];

struct world {
    int rank, size;
    bool twin;
    long round;
};

static void compute(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static void exchange(int partner, int bytes)
{
    MPI_Request requests[2];
    MPI_Irecv(incoming, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(outgoing, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
}

static void exchange_blocking(int partner, int bytes)
{
    MPI_Sendrecv(outgoing, bytes, MPI_BYTE, partner, 0, incoming, bytes, MPI_BYTE, partner, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void reduce(int bytes, int times)
{
    for (int i = 0; i < times; i++)
        MPI_Allreduce(outgoing, incoming, bytes, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

/* Of four ranks, one has the extra work; in the twin, two have. */
static void serial(const struct world *world)
{
    compute(world->rank <= (int)world->twin ? 2 * run_seconds : step_seconds);
}

static void imbalance(const struct world *world)
{
    double light = world->twin ? 0.9 : 0.4;
    compute(world->rank ? light * run_seconds : run_seconds);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The ranks take turns at being late, so their totals are even. */
static void waiting(const struct world *world)
{
    for (int turn = 0; turn < world->size; turn++) {
        bool late = turn == world->rank && !world->twin;
        compute(late ? 2 * turn_seconds : turn_seconds);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void barriers(const struct world *world)
{
    for (int i = 0; i < (world->twin ? 1 : BURST); i++)
        MPI_Barrier(MPI_COMM_WORLD);
    if (world->twin)
        compute(3 * run_seconds);
}

static void tiny_allreduce(const struct world *world)
{
    reduce(256 + world->twin, BURST);
}

static void large_allreduce(const struct world *world)
{
    reduce(512 * KIB - world->twin, 10);
}

static void small_sends(const struct world *world)
{
    for (int i = 0; i < BURST; i++)
        exchange(world->rank ^ 1, world->twin ? 2 * KIB : 8);
}

static void blocking(const struct world *world)
{
    for (int i = 0; i < 10; i++) {
        if (world->twin)
            exchange(world->rank ^ 1, MIB);
        else
            exchange_blocking(world->rank ^ 1, MIB);
    }
}

/* Both sizes are in one bin. */
static void eager_limit(const struct world *world)
{
    for (int i = 0; i < BURST; i++)
        exchange_blocking(world->rank ^ 1, world->twin ? EAGER_LIMIT : EAGER_LIMIT + 1);
}

static void small_alltoall(const struct world *world)
{
    int bytes = world->twin ? 2 * KIB : 8;
    for (int i = 0; i < BURST; i++)
        MPI_Alltoall(outgoing, bytes, MPI_BYTE, incoming, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void large_bcast(const struct world *world)
{
    for (int i = 0; i < 10; i++)
        MPI_Bcast(outgoing, MIB - world->twin, MPI_BYTE, i % world->size, MPI_COMM_WORLD);
}

/* Ranks 0 and 1 share a node, and so do 2 and 3. */
static void off_node(const struct world *world)
{
    for (int i = 0; i < 10; i++)
        exchange(world->rank ^ (world->twin ? 1 : 2), 2 * KIB);
}

static void communicators(const struct world *world)
{
    static MPI_Comm kept;
    for (int i = 0; i < 10; i++) {
        bool first = world->round == 0 && i == 0;
        if (!world->twin && !first)
            MPI_Comm_free(&kept);
        if (!world->twin || first)
            MPI_Comm_dup(MPI_COMM_WORLD, &kept);
        MPI_Bcast(outgoing, KIB, MPI_BYTE, 0, kept);
    }
}

/* The ranks take turns: one computes and sends, while the other polls or waits. */
static void polling(const struct world *world)
{
    if (world->round % 2 == world->rank) {
        compute(step_seconds);
        MPI_Send(outgoing, 1, MPI_BYTE, world->rank ^ 1, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Request request;
    MPI_Irecv(incoming, 1, MPI_BYTE, world->rank ^ 1, 0, MPI_COMM_WORLD, &request);
    for (int done = world->twin; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void calm(const struct world *world)
{
    (void)world;
    compute(run_seconds);
}

/* The same computing as in the twin, with as long again in MPI. */
static void slowed(const struct world *world)
{
    calm(world);
    for (double end = MPI_Wtime() + run_seconds; !world->twin;) {
        int more = MPI_Wtime() < end;
        exchange(world->rank ^ 1, MIB);
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (!more)
            return;
    }
}

static void *probe_once(void *unused)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    compute(step_seconds);
    return unused;
}

static void thread_level(const struct world *world)
{
    pthread_t second;
    if (world->twin && pthread_create(&second, NULL, probe_once, NULL) == 0)
        pthread_join(second, NULL);
    calm(world);
}

static void paused(const struct world *world)
{
    MPI_Pcontrol(0);
    compute(step_seconds);
    MPI_Pcontrol(1);
    imbalance(world);
}

static const struct habit {
    const char *name;
    void (*round)(const struct world *world);
} habits[] = {{"serial", serial},
              {"imbalance", imbalance},
              {"waiting", waiting},
              {"barriers", barriers},
              {"tiny-allreduce", tiny_allreduce},
              {"large-allreduce", large_allreduce},
              {"small-sends", small_sends},
              {"blocking", blocking},
              {"eager-limit", eager_limit},
              {"small-alltoall", small_alltoall},
              {"large-bcast", large_bcast},
              {"off-node", off_node},
              {"communicators", communicators},
              {"polling", polling},
              {"calm", calm},
              {"slowed", slowed},
              {"thread-level", thread_level},
              {"paused", paused},
              {0}};

/* Rank 0 says when to stop, after an even number of rounds unless one was enough. */
static void repeat(const struct habit *habit, struct world *world)
{
    double end = MPI_Wtime() + run_seconds;
    for (int more = 1; more; world->round++) {
        habit->round(world);
        more = MPI_Wtime() < end || (world->round && world->round % 2 == 0);
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    const struct habit *habit = habits;
    while (argc > 1 && habit->name && strcmp(habit->name, argv[1]) != 0)
        habit++;
    if (argc < 2 || !habit->name) {
        fputs("usage: habits HABIT [twin]\n", stderr);
        return 2;
    }
    struct world world = {.twin = argc > 2};
    int level = habit->round == thread_level ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    /* Every habit holds the same memory. */
    memset(outgoing, 1, sizeof outgoing);
    memset(incoming, 1, sizeof incoming);
    repeat(habit, &world);
    MPI_Finalize();
    return 0;
}
