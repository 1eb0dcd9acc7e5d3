/* Point-to-point messages from rank 0 to rank 1. Receives always offer more room than they need. */
#include "scenario.h"

enum { SENDER, RECEIVER };
enum { DOUBLES = 3, ROOM = 1 << 12, STARTS = 2, TAG = 5 };

typedef int send_function(const void *, count_type, MPI_Datatype, int, int, MPI_Comm);
typedef int post_function(const void *, count_type, MPI_Datatype, int, int, MPI_Comm,
                          MPI_Request *);

static send_function *const BLOCKING[] = {FORM(MPI_Send), FORM(MPI_Bsend), FORM(MPI_Ssend),
                                          FORM(MPI_Rsend)};
static post_function *const NONBLOCKING[] = {FORM(MPI_Isend), FORM(MPI_Ibsend), FORM(MPI_Issend),
                                             FORM(MPI_Irsend)};
static post_function *const PERSISTENT[] = {FORM(MPI_Send_init), FORM(MPI_Bsend_init),
                                            FORM(MPI_Ssend_init), FORM(MPI_Rsend_init)};
static double out[ROOM], in[ROOM], attached[ROOM];
static MPI_Request request;

static void complete(void)
{
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void start_and_free(void)
{
    for (int i = 0; i < STARTS; i++) {
        MPI_Start(&request);
        complete();
    }
    complete(); /* inactive, so nothing more arrives */
    MPI_Request_free(&request);
}

static void send_in_every_mode(int peer)
{
    MPI_Buffer_attach(attached, sizeof attached);
    for (int mode = 0; mode < LENGTH(BLOCKING); mode++) {
        BLOCKING[mode](out, DOUBLES, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD);
        NONBLOCKING[mode](out, DOUBLES, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD, &request);
        complete();
        PERSISTENT[mode](out, DOUBLES, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD, &request);
        start_and_free();
    }
}

/* A ready send needs its receive posted, so all are posted first. */
static void send_modes(void)
{
    enum { MESSAGES = LENGTH(BLOCKING) * (2 + STARTS), EACH = 100 };
    MPI_Request requests[MESSAGES];
    for (long i = 0; rank == RECEIVER && i < MESSAGES; i++)
        FORM(MPI_Irecv)(&in[i * EACH], EACH, MPI_DOUBLE, SENDER, TAG, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == SENDER)
        send_in_every_mode(RECEIVER);
    else
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
}

static void receive_in_every_way(int peer)
{
    MPI_Message message;
    FORM(MPI_Recv)(in, ROOM, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    FORM(MPI_Irecv)(in, ROOM, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD, &request);
    complete();
    FORM(MPI_Recv_init)(in, ROOM, MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD, &request);
    start_and_free();
    MPI_Probe(peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(peer, TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    FORM(MPI_Mrecv)(in, ROOM, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    for (int found = false; !found;)
        MPI_Improbe(peer, TAG, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
    FORM(MPI_Imrecv)(in, ROOM, MPI_DOUBLE, &message, &request);
    complete();
}

static void receive_modes(void)
{
    for (int i = 0; rank == SENDER && i < 4 + STARTS; i++)
        FORM(MPI_Send)(out, DOUBLES, MPI_DOUBLE, RECEIVER, TAG, MPI_COMM_WORLD);
    if (rank == RECEIVER)
        receive_in_every_way(MPI_ANY_SOURCE);
}

static void exchange(int doubles, int to, int from)
{
    FORM(MPI_Sendrecv)
    (out, doubles, MPI_DOUBLE, to, TAG, in, ROOM, MPI_DOUBLE, from, TAG, MPI_COMM_WORLD,
     MPI_STATUS_IGNORE);
    FORM(MPI_Sendrecv_replace)
    (in, DOUBLES, MPI_DOUBLE, to, TAG, from, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Both ways with unequal sizes, and then one way only. */
static void exchanges(void)
{
    exchange(rank == SENDER ? DOUBLES : 8, 1 - rank, 1 - rank);
    exchange(DOUBLES, rank == SENDER ? RECEIVER : MPI_PROC_NULL,
             rank == SENDER ? MPI_PROC_NULL : SENDER);
}

static void to_nobody(void)
{
    send_in_every_mode(MPI_PROC_NULL);
    receive_in_every_way(MPI_PROC_NULL);
    exchange(DOUBLES, MPI_PROC_NULL, MPI_PROC_NULL);
}

/* The second start of the persistent receive gets a message; all else is cancelled or freed. */
static void cancelled(void)
{
    int was_cancelled;
    MPI_Status status;
    MPI_Irecv(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Cancel(&request);
    complete();
    MPI_Irecv(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    MPI_Ibarrier(MPI_COMM_WORLD, &request); /* may get the freed handle */
    complete();

    MPI_Recv_init(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &was_cancelled);
    REQUIRE(was_cancelled);
    MPI_Start(&request);
    MPI_Send(out, DOUBLES, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF);
    complete();
    MPI_Request_free(&request);
}

/* The program never asks what the receive got: a later message shows that it has ended. */
static void free_active_receive(void)
{
    MPI_Request_free(&request);
    MPI_Send(out, DOUBLES, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, TAG, NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
}

static void freed_receive(void)
{
    MPI_Irecv(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &request);
    free_active_receive();
}

/* The cancel is of an earlier start. */
static void freed_persistent_receive(void)
{
    MPI_Recv_init(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Start(&request);
    free_active_receive();
}

static int cancel_and_free(MPI_Comm comm, int key, void *pending, void *state)
{
    (void)comm, (void)key, (void)state;
    MPI_Cancel(pending);
    return MPI_Request_free(pending);
}

/* Receives that are freed with nothing to count: two have no room, one is cancelled in a callback,
 * and many, more than fit in the collector's table, in a pause. */
static void freed_harmlessly(void)
{
    enum { MANY = 3000 };
    static MPI_Request many[MANY];
    int key;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Request_free(&request);
    MPI_Send(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF);
    MPI_Recv_init(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    MPI_Request_free(&request);
    MPI_Send(NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_SELF);

    MPI_Irecv(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &request);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, cancel_and_free, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &request);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);

    for (int i = 0; i < MANY; i++)
        MPI_Irecv(in, ROOM, MPI_DOUBLE, 0, TAG, MPI_COMM_SELF, &many[i]);
    MPI_Pcontrol(0);
    for (int i = 0; i < MANY; i++)
        cancel_and_free(MPI_COMM_SELF, key, &many[i], NULL);
    MPI_Pcontrol(1);
}

/* An empty message, a part of an element, a type with gaps, and a type freed while in use. */
static void odd_messages(void)
{
    MPI_Datatype strided, ten = contiguous(10, MPI_DOUBLE);
    MPI_Type_vector(4, 2, 100, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    if (rank == SENDER) {
        MPI_Send(NULL, 0, MPI_DOUBLE, RECEIVER, TAG, MPI_COMM_WORLD);
        MPI_Send(out, DOUBLES, MPI_DOUBLE, RECEIVER, TAG, MPI_COMM_WORLD);
        MPI_Send_init(out, 2, strided, RECEIVER, TAG, MPI_COMM_WORLD, &request);
    } else {
        MPI_Recv(in, 5, ten, SENDER, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 5, ten, SENDER, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv_init(in, 5, ten, SENDER, TAG, MPI_COMM_WORLD, &request);
    }
    MPI_Type_free(&strided);
    MPI_Type_free(&ten);
    start_and_free();
}

/* A broadcast to oneself moves nothing, so it can be of any size. */
static void beyond_32_bits(void)
{
    MPI_Datatype mebibyte = contiguous(1 << 20, MPI_BYTE), tebibyte = contiguous(1 << 20, mebibyte);
    FORM(MPI_Bcast)(out, 1 << 13, mebibyte, 0, MPI_COMM_SELF);
    FORM(MPI_Bcast)(out, 3, tebibyte, 0, MPI_COMM_SELF);
    if (sizeof(count_type) > sizeof(int))
        FORM(MPI_Bcast)(out, (count_type)(1LL << 32), MPI_INT, 0, MPI_COMM_SELF);
    MPI_Type_free(&mebibyte);
    MPI_Type_free(&tebibyte);
}

/* One message of each size from 0 to 1025 bytes. */
static void every_size(void)
{
    for (int bytes = 0; bytes <= 1025; bytes++)
        if (rank == SENDER)
            MPI_Send(out, bytes, MPI_BYTE, RECEIVER, TAG, MPI_COMM_WORLD);
        else
            MPI_Recv(in, ROOM, MPI_BYTE, SENDER, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

#ifdef PARTITIONED
static void partitioned(void)
{
    enum { PARTITIONS = 4 };
    if (rank == SENDER)
        MPI_Psend_init(out, PARTITIONS, DOUBLES, MPI_DOUBLE, RECEIVER, TAG, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, PARTITIONS, DOUBLES, MPI_DOUBLE, SENDER, TAG, MPI_COMM_WORLD,
                       MPI_INFO_NULL, &request);
    for (int i = 0; i < STARTS; i++) {
        MPI_Startall(1, &request);
        if (rank == SENDER) {
            MPI_Pready(0, request);
            MPI_Pready_range(1, 2, request);
            MPI_Pready_list(1, (int[]){3}, request);
        }
        for (int arrived = rank == SENDER; !arrived;)
            MPI_Parrived(request, 0, &arrived);
        complete();
    }
    MPI_Request_free(&request);
}

static void nonblocking_exchanges(void)
{
    int peer = 1 - rank;
    FORM(MPI_Isendrecv)
    (out, rank == SENDER ? DOUBLES : 8, MPI_DOUBLE, peer, TAG, in, rank == SENDER ? 8 : DOUBLES,
     MPI_DOUBLE, peer, TAG, MPI_COMM_WORLD, &request);
    complete();
    FORM(MPI_Isendrecv_replace)
    (in, DOUBLES, MPI_DOUBLE, peer, TAG, peer, TAG, MPI_COMM_WORLD, &request);
    complete();
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"send-modes", send_modes, MPI_THREAD_SINGLE},
        {"receive-modes", receive_modes, MPI_THREAD_SINGLE},
        {"exchanges", exchanges, MPI_THREAD_SINGLE},
        {"to-nobody", to_nobody, MPI_THREAD_SINGLE},
        {"cancelled", cancelled, MPI_THREAD_SINGLE},
        {"freed-receive", freed_receive, MPI_THREAD_SINGLE},
        {"freed-persistent-receive", freed_persistent_receive, MPI_THREAD_SINGLE},
        {"freed-harmlessly", freed_harmlessly, MPI_THREAD_SINGLE},
        {"odd-messages", odd_messages, MPI_THREAD_SINGLE},
        {"beyond-32-bits", beyond_32_bits, MPI_THREAD_SINGLE},
        {"every-size", every_size, MPI_THREAD_SINGLE},
#ifdef PARTITIONED
        {"partitioned", partitioned, MPI_THREAD_SINGLE},
        {"nonblocking-exchanges", nonblocking_exchanges, MPI_THREAD_SINGLE},
#endif
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
