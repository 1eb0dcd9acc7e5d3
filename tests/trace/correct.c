/* Correct programs, for four ranks unless they say otherwise. */
#include "../collector/programs/scenario.h"

#include <pthread.h>

#define WORLD MPI_COMM_WORLD

static int out[64], in[64];
static MPI_Status statuses[4];
static const char *program;

static int next(void)
{
    return (rank + 1) % ranks;
}

static int previous(void)
{
    return (rank + ranks - 1) % ranks;
}

/* Each rank sends its next six messages of 4, 8, ... 24 bytes, each in another way. */
static void ring(void)
{
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Sendrecv(out, 1, MPI_INT, next(), 1, in, 9, MPI_INT, previous(), 1, WORLD, statuses);
    MPI_Isend(out, 2, MPI_INT, next(), 2, WORLD, requests);
    MPI_Recv(in, 9, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, requests);
    MPI_Ssend(out, 3, MPI_INT, next(), 3, WORLD);
    for (int done = 0; !done;)
        MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    MPI_Isend(out, 4, MPI_INT, next(), 4, WORLD, requests);
    MPI_Mprobe(previous(), MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
    MPI_Send_init(out, 5, MPI_INT, next(), 5, WORLD, &requests[0]);
    MPI_Recv_init(in, 9, MPI_INT, previous(), 5, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    MPI_Waitall(2, requests, statuses);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Sendrecv_replace(in, 6, MPI_INT, next(), 6, previous(), 6, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Irecv(in, 1, MPI_INT, previous(), 7, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void collectives_on(MPI_Comm comm)
{
    int size, own, counts[4], offsets[4];
    MPI_Request request;
    MPI_Comm_size(comm, &size);
    MPI_Comm_rank(comm, &own);
    for (int i = 0; i < size; i++) {
        counts[i] = i + 1;
        offsets[i] = 8 * i;
    }
    MPI_Datatype pair = contiguous(2, MPI_INT);
    MPI_Bcast(out, own ? 2 : 1, own ? MPI_INT : pair, size - 1, comm);
    MPI_Reduce(out, in, 3, MPI_INT, MPI_MAX, 0, comm);
    MPI_Gather(own ? out : MPI_IN_PLACE, own ? 1 : 0, MPI_INT, in, own ? 0 : 1,
               own ? MPI_DATATYPE_NULL : MPI_INT, 0, comm);
    MPI_Scatterv(out, counts, offsets, MPI_INT, in, own + 1, MPI_INT, 0, comm);
    MPI_Allgatherv(out, own + 1, MPI_INT, in, counts, offsets, MPI_INT, comm);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, comm);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, comm);
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
}

/* Handles are used again, ranks are numbered backwards, and the halves go their own ways. */
static void communicators(void)
{
    MPI_Comm half, copy, inter, merged, grid;
    MPI_Request request;
    for (int turn = 0; turn < 2; turn++) {
        MPI_Comm_split(WORLD, turn ? rank / 2 : rank % 2, -rank, &half);
        MPI_Comm_idup(half, &copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i <= (turn ? rank / 2 : rank % 2); i++)
            collectives_on(copy);
        MPI_Comm_free(&copy);
        if (turn == 0)
            MPI_Comm_free(&half);
    }
    MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 3 : 1, 9, &inter);
    MPI_Sendrecv(out, 1, MPI_INT, rank % 2, 0, in, 1, MPI_INT, rank % 2, 0, inter, statuses);
    MPI_Bcast(out, 1, MPI_INT, rank >= 2 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, inter);
    MPI_Intercomm_merge(inter, rank < 2, &merged);
    collectives_on(merged);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
}

/* The ranks make two communicators with the same parent and members in different orders. */
static void twins(void)
{
    MPI_Comm copy, made;
    MPI_Group all;
    MPI_Request request;
    MPI_Comm_group(WORLD, &all);
    if (rank % 2)
        MPI_Comm_idup(WORLD, &copy, &request);
    MPI_Comm_create_group(WORLD, all, 0, &made);
    if (rank % 2 == 0)
        MPI_Comm_idup(WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(copy);
    MPI_Bcast(out, 1, MPI_INT, 0, made);
}

enum { THREADS = 3 };

/* A thread that starts after another has ended would get that one's number in the trace. */
static pthread_barrier_t all_have_exchanged;

static void *exchange_on(void *comm)
{
    int own = 0, theirs;
    for (int i = 0; i < 5000; i++)
        MPI_Sendrecv(&own, 1, MPI_INT, rank, 0, &theirs, 1, MPI_INT, rank, 0, *(MPI_Comm *)comm,
                     MPI_STATUS_IGNORE);
    MPI_Barrier(*(MPI_Comm *)comm);
    pthread_barrier_wait(&all_have_exchanged);
    return NULL;
}

/* MPI gives a handle to one thread while another's wait for it has yet to return. */
static void *reuse_handles_on(void *comm)
{
    int own = 0, theirs;
    for (int i = 0; i < 20000; i++) {
        MPI_Request send, receive;
        MPI_Irecv(&theirs, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, *(MPI_Comm *)comm, &receive);
        MPI_Issend(&own, 1, MPI_INT, rank, i, *(MPI_Comm *)comm, &send);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    return NULL;
}

/* Any number of ranks. */
static void in_threads(void *(*work)(void *comm))
{
    MPI_Comm comms[THREADS];
    pthread_t started[THREADS];
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        REQUIRE(pthread_create(&started[i], NULL, work, &comms[i]) == 0);
    }
    for (int i = 0; i < LENGTH(comms); i++)
        pthread_join(started[i], NULL);
}

static void threads(void)
{
    REQUIRE(pthread_barrier_init(&all_have_exchanged, NULL, THREADS) == 0);
    in_threads(exchange_on);
}

static void reused_handles(void)
{
    in_threads(reuse_handles_on);
}

static int receive_at_end(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Recv(in, 1, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
}

/* The collector does not count a receive within MPI_Finalize. */
static void callback(void)
{
    int key;
    MPI_Send(out, 1, MPI_INT, next(), 0, WORLD);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, receive_at_end, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* One rank, which starts another run. */
static void spawn(void)
{
    MPI_Comm family;
    MPI_Comm_get_parent(&family);
    if (family == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &family,
                       MPI_ERRCODES_IGNORE);
    MPI_Barrier(family);
    MPI_Comm_disconnect(&family);
}

/* Only rank 0 makes the calls that MPI refuses. */
static void refused(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) {
        REQUIRE(MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 0, WORLD) != MPI_SUCCESS);
        REQUIRE(MPI_Send(out, -1, MPI_INT, 1, 0, WORLD) != MPI_SUCCESS);
    }
    MPI_Barrier(WORLD);
}

/* Two ranks. The second receive takes the second message, although it is waited for first. */
static void out_of_order(void)
{
    MPI_Request requests[2];
    MPI_Barrier(WORLD);
    for (int i = 0; i < 2; i++) {
        if (rank == 0) {
            MPI_Irecv(&in[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
        } else {
            pause_for(0.1 * i);
            MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
        }
    }
    for (int i = 1; i >= 0 && rank == 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

/* Two ranks. The requests are made in the pause, and rank 1 is 50 ms late after it. */
static void paused(void)
{
    MPI_Request requests[2];
    MPI_Comm copy;
    MPI_Pcontrol(0);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Send_init(out, 1, MPI_INT, next(), 0, copy, &requests[0]);
    MPI_Recv_init(in, 1, MPI_INT, previous(), 0, copy, &requests[1]);
    pause_for(0.2);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Pcontrol(1);
    pause_for(0.05 * rank);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    MPI_Barrier(copy);
}

static void round_trips(int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 1, MPI_INT, previous(), i % 30000, WORLD, &requests[0]);
        MPI_Isend(out, 1, MPI_INT, next(), i % 30000, WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    }
}

/* Ten events in each of ROUNDS rounds. */
static void busy(void)
{
    const char *rounds = getenv("ROUNDS");
    round_trips(rounds ? (int)strtol(rounds, NULL, 10) : 20000);
}

static void sleepy(void)
{
    for (int i = 0; i < 100; i++) {
        pause_for(0.002);
        round_trips(1);
    }
}

static void late_rank(void)
{
    for (int i = 0; i < 50; i++) {
        pause_for(0.01 * rank);
        round_trips(1);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"ring", ring, MPI_THREAD_SINGLE},
        {"communicators", communicators, MPI_THREAD_SINGLE},
        {"threads", threads, MPI_THREAD_MULTIPLE},
        {"reused-handles", reused_handles, MPI_THREAD_MULTIPLE},
        {"callback", callback, MPI_THREAD_SINGLE},
        {"spawn", spawn, MPI_THREAD_SINGLE},
        {"twins", twins, MPI_THREAD_SINGLE},
        {"refused", refused, MPI_THREAD_SINGLE},
        {"out-of-order", out_of_order, MPI_THREAD_SINGLE},
        {"paused", paused, MPI_THREAD_SINGLE},
        {"late-rank", late_rank, MPI_THREAD_SINGLE},
        {"busy", busy, MPI_THREAD_SINGLE},
        {"sleepy", sleepy, MPI_THREAD_SINGLE}};
    program = argv[0];
    return play(scenarios, LENGTH(scenarios), argc, argv);
}
