/* Legal programs that strain a profiler's bookkeeping. */
#include <pthread.h>
#include <setjmp.h>

#include "scenario.h"

enum { BARRIERS = 10, NO_SUCH_RANK = 1000, ROOM = 1000 };

static char out[ROOM], in[ROOM];

static void barriers(void)
{
    for (int i = 0; i < BARRIERS; i++)
        MPI_Barrier(MPI_COMM_SELF);
}

/* Each message has one byte, in room for eight. */
static void many_requests(void)
{
    const char *wanted = getenv("REQUESTS");
    REQUIRE(wanted);
    int count = (int)strtol(wanted, NULL, 10);
    MPI_Request *requests = calloc(count, sizeof(MPI_Request));
    long long *buffers = calloc(count, sizeof *buffers);
    REQUIRE(requests && buffers);
    for (int i = 0; i < count; i++)
        MPI_Irecv(&buffers[i], sizeof *buffers, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < count; i++)
        MPI_Send(out, 1, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    free(requests);
    free(buffers);
}

static void *post_receive(void *request)
{
    MPI_Irecv(in, ROOM, MPI_BYTE, 0, 0, MPI_COMM_SELF, request);
    return NULL;
}

/* Each thread has a small stack, and has ended by the time another completes its request. */
static void many_threads(void)
{
    enum { THREADS = 3000, STACK_BYTES = 128 * 1024 };
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        MPI_Request request;
        REQUIRE(pthread_create(&thread, &small, post_receive, &request) == 0);
        pthread_join(thread, NULL);
        MPI_Send(out, 4, MPI_BYTE, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* Thread t sends itself messages of 2^t bytes, while the library passes handles between threads. */
static void *exchange_with_self(void *place)
{
    enum { MESSAGES = 20000 };
    int tag = *(int *)place;
    char room[ROOM];
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request requests[2];
        MPI_Irecv(room, ROOM, MPI_BYTE, 0, tag, MPI_COMM_SELF, &requests[0]);
        MPI_Isend(out, 1 << tag, MPI_BYTE, 0, tag, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void racing_threads(void)
{
    int places[] = {0, 1, 2, 3};
    pthread_t threads[LENGTH(places)];
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, exchange_with_self, &places[i]);
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

/* Communicators of one rank and of two, and types of 8 bytes and of 16, reuse the same handles. */
static void many_communicators(void)
{
    enum { ROUNDS = 6, ALIVE = 500 };
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comms[ALIVE];
        MPI_Datatype types[ALIVE];
        for (int i = 0; i < ALIVE; i++) {
            bool both = round % 2 && i % 10 == 0;
            MPI_Comm_dup(both ? MPI_COMM_WORLD : MPI_COMM_SELF, &comms[i]);
            types[i] = contiguous(round % 2 ? 16 : 8, MPI_BYTE);
            MPI_Allgather(out, 1, types[i], in, 1, types[i], comms[i]);
        }
        for (int i = 0; i < ALIVE; i++) {
            MPI_Comm_free(&comms[i]);
            MPI_Type_free(&types[i]);
        }
    }
}

struct attachments {
    MPI_Comm comm;
    MPI_Datatype type;
};

static int free_attachments(MPI_Comm comm, int key, void *value, void *unused)
{
    struct attachments *attachments = value;
    (void)comm, (void)key, (void)unused;
    MPI_Barrier(attachments->comm);
    MPI_Comm_free(&attachments->comm);
    return MPI_Type_free(&attachments->type);
}

static void use_and_attach(struct attachments *attachments, MPI_Comm like, int bytes, MPI_Comm host)
{
    int key;
    MPI_Comm_dup(like, &attachments->comm);
    attachments->type = contiguous(bytes, MPI_BYTE);
    MPI_Allgather(out, 1, attachments->type, in, 1, attachments->type, attachments->comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_attachments, &key, NULL);
    MPI_Comm_set_attr(host, key, attachments);
}

/* Handles are freed in a callback, and come back with other sizes. The last callback runs inside
 * MPI_Finalize. */
static void callbacks(void)
{
    static struct attachments attachments;
    MPI_Comm host;
    MPI_Comm_dup(MPI_COMM_SELF, &host);
    use_and_attach(&attachments, MPI_COMM_SELF, 8, host);
    struct attachments first = attachments;
    MPI_Comm_free(&host);
    MPI_Comm_dup(MPI_COMM_SELF, &host);
    use_and_attach(&attachments, MPI_COMM_WORLD, 64, MPI_COMM_SELF);
    MPI_Comm_free(&host);
    if (rank == 0)
        printf("type handle reused: %d\n", attachments.type == first.type);
}

static jmp_buf way_out;

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(way_out, 1);
}

static void from_a_deeper_frame(void)
{
    volatile char padding[4096] = {0};
    barriers();
    (void)padding;
}

/* Counting must go on from frames that are shallower, as deep and deeper. */
static void jumps(void)
{
    static void (*const AFTERWARDS[])(void) = {barriers, from_a_deeper_frame, barriers};
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (volatile int i = 0; i < LENGTH(AFTERWARDS); i++) {
        if (!setjmp(way_out))
            MPI_Send(out, 1, MPI_BYTE, NO_SUCH_RANK, 0, MPI_COMM_WORLD);
        AFTERWARDS[i]();
    }
}

static int errors_seen;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)code;
    MPI_Comm_test_inter(*comm, &(int){0});
    errors_seen++;
}

/* Of all these, only two sends of 64 bytes, one of 4 and one receive of 4 succeed. The handler
 * would also see any error that the collector caused. */
static void failures(void)
{
    MPI_Errhandler handler;
    MPI_Request requests[2];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(world, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    REQUIRE(MPI_Send(out, 1, MPI_BYTE, NO_SUCH_RANK, 0, world));
    REQUIRE(MPI_Send(out, -1, MPI_BYTE, 0, 0, world));
    REQUIRE(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, world));
    REQUIRE(MPI_Send(out, 1, MPI_BYTE, 0, 0, MPI_COMM_NULL));
    REQUIRE(MPI_Bcast(out, 1, MPI_BYTE, NO_SUCH_RANK, world));
    REQUIRE(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, world));
    REQUIRE(MPI_Irecv(in, 1, MPI_BYTE, NO_SUCH_RANK, 0, world, requests));
    if (rank == 0) {
        MPI_Send(out, 64, MPI_BYTE, 1, 0, world);
        MPI_Send(out, 4, MPI_BYTE, 1, 0, world);
        MPI_Send(out, 64, MPI_BYTE, 1, 0, world);
        MPI_Barrier(world);
        return;
    }
    MPI_Barrier(world);
    REQUIRE(MPI_Recv(in, 8, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE));
    MPI_Irecv(in, 8, MPI_BYTE, 0, 0, world, &requests[0]);
    MPI_Irecv(in + 8, 8, MPI_BYTE, 0, 0, world, &requests[1]);
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5
    REQUIRE(MPI_Waitall(2, requests, (MPI_Status[2]){0})); /* it loses the error without them */
#else
    REQUIRE(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
#endif
    printf("%d errors\n", errors_seen);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"many-requests", many_requests, MPI_THREAD_SINGLE},
        {"many-threads", many_threads, MPI_THREAD_SERIALIZED},
        {"racing-threads", racing_threads, MPI_THREAD_MULTIPLE},
        {"many-communicators", many_communicators, MPI_THREAD_SINGLE},
        {"callbacks", callbacks, MPI_THREAD_SINGLE},
        {"jumps", jumps, MPI_THREAD_SINGLE},
        {"failures", failures, MPI_THREAD_SINGLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
