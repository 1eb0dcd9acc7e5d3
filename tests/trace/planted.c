/* Two ranks, of which one comes late to each round. Prints the true waiting as a share of the run:
 * a rank waits from entering its call until the other enters its own, or until it leaves.
 *
 * usage: planted PATTERN BYTES DELAY_US fixed|moving [ROUNDS] */
#include "../collector/programs/scenario.h"

#define WORLD MPI_COMM_WORLD
#define WORK_SECONDS 500e-6

enum { USUAL_ROUNDS = 400, SLOW_ONE_IN = 30 };

static char *out, *in;
static int other, bytes, round_number;
static double posting_ended; /* where posting is real work, the waiting starts after it */
static MPI_Request requests[2];
static MPI_Status statuses[2];

static void post_exchange(void)
{
    MPI_Irecv(in, bytes, MPI_BYTE, other, 0, WORLD, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, other, 0, WORLD, &requests[1]);
}

static void halo(void)
{
    post_exchange();
    MPI_Waitall(2, requests, statuses);
}

static void wait_any(void)
{
    post_exchange();
    for (int i = 0, index; i < 2; i++)
        MPI_Waitany(2, requests, &index, statuses);
}

static void polling(void)
{
    post_exchange();
    for (int done = 0; !done;)
        MPI_Testall(2, requests, &done, statuses);
}

static void persistent(void)
{
    if (round_number == 0) {
        MPI_Recv_init(in, bytes, MPI_BYTE, other, 0, WORLD, &requests[0]);
        MPI_Send_init(out, bytes, MPI_BYTE, other, 0, WORLD, &requests[1]);
    }
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
}

static void send_receive(void)
{
    MPI_Sendrecv(out, bytes, MPI_BYTE, other, 0, in, bytes, MPI_BYTE, other, 0, WORLD, statuses);
}

static void receive(void)
{
    if (rank == 1)
        MPI_Send(out, bytes, MPI_BYTE, 0, 0, WORLD);
    else
        MPI_Recv(in, bytes, MPI_BYTE, 1, 0, WORLD, statuses);
}

static void probe(void)
{
    if (rank == 0)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, statuses);
    receive();
}

static void synchronous_send(void)
{
    if (rank == 0)
        MPI_Ssend(out, bytes, MPI_BYTE, 1, 0, WORLD);
    else
        MPI_Recv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, statuses);
}

static void broadcast(void)
{
    MPI_Bcast(out, bytes, MPI_BYTE, 1, WORLD);
}

static void gatherv(void)
{
    int counts[] = {bytes, bytes}, offsets[] = {0, bytes};
    MPI_Gatherv(out, bytes, MPI_BYTE, in, counts, offsets, MPI_BYTE, 0, WORLD);
}

static void alltoallv(void)
{
    int counts[] = {bytes, bytes}, offsets[] = {0, bytes};
    MPI_Alltoallv(out, counts, offsets, MPI_BYTE, in, counts, offsets, MPI_BYTE, WORLD);
}

static void neighbours(void)
{
    static MPI_Comm line;
    if (round_number == 0)
        MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, line);
}

static void allreduce(void)
{
    MPI_Allreduce(out, in, bytes, MPI_BYTE, MPI_BOR, WORLD);
}

static void nonblocking_allreduce(void)
{
    MPI_Iallreduce(out, in, bytes, MPI_BYTE, MPI_BOR, WORLD, requests);
    posting_ended = now();
    MPI_Wait(requests, statuses);
}

static void slow_at_times(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    work_for(round_number % SLOW_ONE_IN == 7 ? 8e-3 : 0);
}

/* A few calls are slow on both ranks, which is no waiting. */
static void noisy_allreduce(void)
{
    static MPI_Op operation;
    if (round_number == 0)
        MPI_Op_create(slow_at_times, 1, &operation);
    MPI_Allreduce(out, in, bytes, MPI_BYTE, operation, WORLD);
}

static const struct {
    const char *name;
    void (*communicate)(void);
} patterns[] = {{"halo", halo},
                {"waitany", wait_any},
                {"polling", polling},
                {"persistent", persistent},
                {"sendrecv", send_receive},
                {"recv", receive},
                {"probe", probe},
                {"ssend", synchronous_send},
                {"bcast", broadcast},
                {"gatherv", gatherv},
                {"alltoallv", alltoallv},
                {"neighbours", neighbours},
                {"allreduce", allreduce},
                {"iallreduce", nonblocking_allreduce},
                {"noisy-allreduce", noisy_allreduce}};

/* The ranks exchange their times in one more round. */
static double play_rounds(void (*communicate)(void), double delay, bool moves, int rounds)
{
    int all = rounds + 1;
    double *entered = calloc(4 * (size_t)all, sizeof *entered), waited = 0;
    REQUIRE(entered);
    double *blocked = entered + all, *left = blocked + all, *other_entered = left + all;
    for (round_number = 0; round_number < all; round_number++) {
        work_for(WORK_SECONDS + (rank == (moves ? round_number % 2 : 1) ? delay : 0));
        entered[round_number] = posting_ended = now();
        if (round_number < rounds)
            communicate();
        else
            MPI_Sendrecv(entered, all, MPI_DOUBLE, other, 1, other_entered, all, MPI_DOUBLE, other,
                         1, WORLD, statuses);
        blocked[round_number] = posting_ended;
        left[round_number] = now();
    }
    for (int i = 0; i < all; i++) {
        double until = other_entered[i] < left[i] ? other_entered[i] : left[i];
        waited += until > blocked[i] ? until - blocked[i] : 0;
    }
    free(entered);
    return waited;
}

int main(int argc, char **argv)
{
    int pattern = 0;
    REQUIRE(argc >= 5);
    while (strcmp(patterns[pattern].name, argv[1]) != 0)
        REQUIRE(++pattern < LENGTH(patterns));
    bytes = (int)strtol(argv[2], NULL, 10);
    REQUIRE((out = malloc(4 * (size_t)bytes + 1)));
    in = (char *)memset(out, 1, 4 * (size_t)bytes) + 2 * (size_t)bytes;
    MPI_Init(&argc, &argv);
    double start = now(), both = 0;
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    double waited = play_rounds(patterns[pattern].communicate, strtod(argv[3], NULL) / 1e6,
                                strcmp(argv[4], "moving") == 0,
                                argc > 5 ? (int)strtol(argv[5], NULL, 10) : USUAL_ROUNDS);
    MPI_Reduce(&waited, &both, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    if (rank == 0)
        printf("%.4f\n", both / 2 / (now() - start));
    return MPI_Finalize();
}
