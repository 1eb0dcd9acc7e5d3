/* Checks that collectives give right answers under whatever tuning is loaded. The six that can be
 * tuned run on every communicator size, with many counts and every kind of argument. All 22 and
 * their nonblocking twins run too, since an MPICH file must serve them all. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RANKS = 8, LONG_COUNT = 1024, MOST_COUNT = 3000, STRIDE = 2, UNTOUCHED = -7 };
enum { ROOM = MOST_RANKS * MOST_COUNT * STRIDE };
static const int COUNTS[] = {0, 1, 2, 3, 4, 7, 16, 50, LONG_COUNT, MOST_COUNT};

static int send[ROOM], receive[ROOM];
static long checks, failures;

/* The arguments of one call. With `strided`, the ints lie STRIDE apart. */
static struct {
    MPI_Comm comm;
    int rank, size, count, root;
    bool in_place, strided;
} now;
static MPI_Datatype strided_int;
static MPI_Op own_sum, composition;

static void expect(bool right, const char *what)
{
    checks++;
    if (!right && failures++ == 0)
        printf("WRONG %s: ranks %d, count %d, root %d, in place %d, strided %d\n", what, now.size,
               now.count, now.root, now.in_place, now.strided);
}

/* A rank reports its own end, because a launcher may lose the library's message. */
static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    puts("WRONG: a legal call failed");
    _exit(EXIT_FAILURE);
}

static void on_bad_address(int number)
{
    static const char message[] = "WRONG: a legal call used a bad address\n";
    _exit(write(STDOUT_FILENO, message, sizeof message - 1) < 0 ? number : EXIT_FAILURE);
}

static void report_failures(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    signal(SIGSEGV, on_bad_address);
    setlinebuf(stdout);
}

static int *at(int *buffer, int block, int index)
{
    return &buffer[(size_t)(block * now.count + index) * (now.strided ? STRIDE : 1)];
}

static MPI_Datatype type(void)
{
    return now.strided ? strided_int : MPI_INT;
}

static int value(int rank, int peer, int index)
{
    return (rank + 1) * 40503 + peer * 977 + index * 3;
}

static void clear(void)
{
    for (int i = 0; i < (now.size * now.count + 1) * STRIDE && i < ROOM; i++)
        send[i] = receive[i] = UNTOUCHED;
}

static void fill(int *buffer, int block, int rank, int peer)
{
    for (int i = 0; i < now.count; i++)
        *at(buffer, block, i) = value(rank, peer, i);
}

static bool holds(int block, int rank, int peer)
{
    bool right = true;
    for (int i = 0; i < now.count; i++)
        right &= *at(receive, block, i) == value(rank, peer, i) &&
                 (!now.strided || at(receive, block, i)[1] == UNTOUCHED);
    return right;
}

/* Each int is a map x -> a x + b on bytes. Composing them is associative, but not commutative. */
static int compose(int first, int second)
{
    int a = (first >> 8 & 0xff) | 1, b = first & 0xff, c = (second >> 8 & 0xff) | 1;
    return (a * c & 0xff) << 8 | ((b * c + second) & 0xff);
}

static void apply_composition(void *in, void *in_out, int *count, MPI_Datatype *of)
{
    int step = *of == MPI_INT ? 1 : STRIDE;
    for (int i = 0; i < *count * step; i += step)
        ((int *)in_out)[i] = compose(((int *)in)[i], ((int *)in_out)[i]);
}

static void apply_sum(void *in, void *in_out, int *count, MPI_Datatype *of)
{
    int step = *of == MPI_INT ? 1 : STRIDE;
    for (int i = 0; i < *count * step; i += step)
        ((int *)in_out)[i] += ((int *)in)[i];
}

static bool holds_reduction(MPI_Op op)
{
    bool right = true;
    for (int i = 0; i < now.count; i++) {
        int expected = value(0, 0, i);
        for (int rank = 1; rank < now.size; rank++)
            expected = op == composition ? compose(expected, value(rank, 0, i))
                                         : expected + value(rank, 0, i);
        right &= *at(receive, 0, i) == expected;
    }
    return right;
}

static void check_reductions(MPI_Op op)
{
    const char *order = op == composition ? "non-commutative reduction" : "reduction";
    clear();
    fill(now.in_place ? receive : send, 0, now.rank, 0);
    MPI_Allreduce(now.in_place ? MPI_IN_PLACE : send, receive, now.count, type(), op, now.comm);
    expect(holds_reduction(op), order);

    bool is_root = now.rank == now.root, in_place = now.in_place && is_root;
    clear();
    fill(in_place ? receive : send, 0, now.rank, 0);
    MPI_Reduce(in_place ? MPI_IN_PLACE : send, is_root ? receive : NULL, now.count, type(), op,
               now.root, now.comm);
    expect(!is_root || holds_reduction(op), order);
}

/* One element that is a whole block: the same type signature, with another count. */
static MPI_Datatype block_type(void)
{
    MPI_Datatype block;
    MPI_Type_contiguous(now.count, type(), &block);
    MPI_Type_commit(&block);
    return block;
}

static void check_bcast(bool root_has_one_block)
{
    clear();
    if (now.rank == now.root)
        fill(receive, 0, now.root, 0);
    MPI_Datatype block = block_type();
    if (now.count && now.rank == now.root && root_has_one_block)
        MPI_Bcast(receive, 1, block, now.root, now.comm);
    else
        MPI_Bcast(receive, now.count, type(), now.root, now.comm);
    MPI_Type_free(&block);
    expect(holds(0, now.root, 0), "MPI_Bcast");
}

static void check_exchange(bool all_to_all)
{
    clear();
    for (int peer = 0; peer < (all_to_all ? now.size : 1); peer++)
        fill(now.in_place ? receive : send, now.in_place && !all_to_all ? now.rank : peer, now.rank,
             peer);
    MPI_Datatype block = block_type();
    /* In place, the send count and type are ignored, so they may be anything. */
    (all_to_all ? MPI_Alltoall : MPI_Allgather)(
        now.in_place ? MPI_IN_PLACE : send, now.in_place ? 0 : now.count > 0,
        now.in_place ? (MPI_Datatype)0 : block, receive, now.count, type(), now.comm);
    MPI_Type_free(&block);
    for (int rank = 0; rank < now.size; rank++)
        expect(holds(rank, rank, all_to_all ? now.rank : 0),
               all_to_all ? "MPI_Alltoall" : "MPI_Allgather");
}

static void check_tunable(void)
{
    if (!now.strided)
        check_reductions(MPI_SUM);
    check_reductions(own_sum);
    check_reductions(composition);
    check_bcast(now.in_place);
    check_exchange(false);
    check_exchange(true);
}

/* No rank may leave before the last has come; the ranks share a clock on one machine. */
static void check_barrier(void)
{
    struct timespec moment;
    double times[2];
    for (int i = 0; i < 2; i++) {
        clock_gettime(CLOCK_MONOTONIC, &moment);
        times[i] = (i ? -1 : 1) * ((double)moment.tv_sec + (double)moment.tv_nsec / 1e9);
        if (i == 0)
            MPI_Barrier(now.comm);
    }
    MPI_Allreduce(MPI_IN_PLACE, times, 2, MPI_DOUBLE, MPI_MAX, now.comm);
    expect(times[0] <= -times[1], "MPI_Barrier");
}

static void use(MPI_Comm comm)
{
    now.comm = comm;
    MPI_Comm_rank(comm, &now.rank);
    MPI_Comm_size(comm, &now.size);
    now.in_place = now.strided = false;
}

static void check_communicator(MPI_Comm comm)
{
    use(comm);
    for (size_t i = 0; i < sizeof COUNTS / sizeof *COUNTS; i++) {
        for (int form = 0; form < 4; form++) {
            now.count = COUNTS[i];
            now.in_place = form & 1;
            now.strided = form & 2;
            /* MPICH 4.0.2's own default crashes in a long MPI_Reduce in place at another root. */
            now.root = now.in_place && now.count >= LONG_COUNT ? 0 : ((int)i + form) % now.size;
            check_tunable();
        }
        check_barrier();
    }
}

/* Between the even and the odd ranks. */
static void check_intercommunicator(MPI_Comm inter, int side)
{
    use(inter);
    int remote, root = side ? 0 : now.rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm_remote_size(inter, &remote);
    int last = now.count - 1, sum = 0;
    for (int rank = 0; rank < remote; rank++)
        sum += value(rank, 0, last);
    for (int peer = 0; peer < remote; peer++)
        fill(send, peer, now.rank, peer);

    MPI_Allreduce(send, receive, now.count, MPI_INT, MPI_SUM, inter);
    expect(receive[last] == sum, "MPI_Allreduce between groups");
    MPI_Alltoall(send, now.count, MPI_INT, receive, now.count, MPI_INT, inter);
    expect(holds(remote - 1, remote - 1, now.rank), "MPI_Alltoall between groups");
    MPI_Allgather(send, now.count, MPI_INT, receive, now.count, MPI_INT, inter);
    expect(holds(remote - 1, remote - 1, 0), "MPI_Allgather between groups");
    MPI_Reduce(send, receive, now.count, MPI_INT, MPI_SUM, root, inter);
    expect(root != MPI_ROOT || receive[last] == sum, "MPI_Reduce between groups");
    receive[last] = UNTOUCHED;
    MPI_Bcast(side ? receive : send, now.count, MPI_INT, root, inter);
    expect(!side || holds(0, 0, 0), "MPI_Bcast between groups");
    MPI_Barrier(inter);
}

/* Calls a collective and its nonblocking twin, and checks the first int that each gives. */
#define BOTH(name, twin, expected, ...)                                                            \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        receive[0] = UNTOUCHED;                                                                    \
        name(__VA_ARGS__);                                                                         \
        expect(receive[0] == (expected), #name);                                                   \
        receive[0] = UNTOUCHED;                                                                    \
        twin(__VA_ARGS__, &request);                                                               \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                     \
        expect(receive[0] == (expected), #twin);                                                   \
    } while (0)

static const int ONES[MOST_RANKS] = {1, 1, 1, 1, 1, 1, 1, 1}, PLACES[] = {0, 1, 2, 3, 4, 5, 6, 7};

/* Every rank sends its rank plus one. */
static void check_all_collectives(MPI_Comm comm, const MPI_Datatype *types, const int *offsets)
{
    MPI_Datatype t = MPI_INT;
    int sum = now.size * (now.size + 1) / 2, first = now.rank == 0;
    BOTH(MPI_Barrier, MPI_Ibarrier, UNTOUCHED, comm);
    BOTH(MPI_Bcast, MPI_Ibcast, first ? UNTOUCHED : 1, first ? send : receive, 1, t, 0, comm);
    BOTH(MPI_Gather, MPI_Igather, first ? 1 : UNTOUCHED, send, 1, t, receive, 1, t, 0, comm);
    BOTH(MPI_Gatherv, MPI_Igatherv, first ? 1 : UNTOUCHED, send, 1, t, receive, ONES, PLACES, t, 0,
         comm);
    BOTH(MPI_Scatter, MPI_Iscatter, 1, send, 1, t, receive, 1, t, 0, comm);
    BOTH(MPI_Scatterv, MPI_Iscatterv, 1, send, ONES, PLACES, t, receive, 1, t, 0, comm);
    BOTH(MPI_Allgather, MPI_Iallgather, 1, send, 1, t, receive, 1, t, comm);
    BOTH(MPI_Allgatherv, MPI_Iallgatherv, 1, send, 1, t, receive, ONES, PLACES, t, comm);
    BOTH(MPI_Alltoall, MPI_Ialltoall, 1, send, 1, t, receive, 1, t, comm);
    BOTH(MPI_Alltoallv, MPI_Ialltoallv, 1, send, ONES, PLACES, t, receive, ONES, PLACES, t, comm);
    BOTH(MPI_Alltoallw, MPI_Ialltoallw, 1, send, ONES, offsets, types, receive, ONES, offsets,
         types, comm);
    BOTH(MPI_Reduce, MPI_Ireduce, first ? sum : UNTOUCHED, send, first ? receive : NULL, 1, t,
         MPI_SUM, 0, comm);
    BOTH(MPI_Allreduce, MPI_Iallreduce, sum, send, receive, 1, t, MPI_SUM, comm);
    BOTH(MPI_Reduce_scatter, MPI_Ireduce_scatter, sum, send, receive, ONES, t, MPI_SUM, comm);
    BOTH(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, sum, send, receive, 1, t, MPI_SUM,
         comm);
    BOTH(MPI_Scan, MPI_Iscan, now.rank + 1, send, receive, 1, t, MPI_MAX, comm);
    BOTH(MPI_Exscan, MPI_Iexscan, first ? receive[0] : now.rank, send, receive, 1, t, MPI_MAX,
         comm);
}

static void check_neighbours(MPI_Comm comm, const MPI_Datatype *types)
{
    MPI_Comm ring;
    MPI_Datatype t = MPI_INT;
    const MPI_Aint offsets[] = {0, sizeof(int)};
    int left = (now.rank + now.size - 1) % now.size + 1;
    MPI_Cart_create(comm, 1, &now.size, ONES, 0, &ring);
    BOTH(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, left, send, 1, t, receive, 1, t, ring);
    BOTH(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, left, send, 1, t, receive, ONES, PLACES,
         t, ring);
    BOTH(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, left, send, 1, t, receive, 1, t, ring);
    BOTH(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, left, send, ONES, PLACES, t, receive,
         ONES, PLACES, t, ring);
    BOTH(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, left, send, ONES, offsets, types, receive,
         ONES, offsets, types, ring);
    MPI_Comm_free(&ring);
}

static void check_world(int rank)
{
    MPI_Datatype types[MOST_RANKS];
    int offsets[MOST_RANKS];
    use(MPI_COMM_WORLD);
    for (int i = 0; i < MOST_RANKS; i++) {
        send[i] = rank + 1;
        types[i] = MPI_INT;
        offsets[i] = i * (int)sizeof(int);
    }
    check_all_collectives(MPI_COMM_WORLD, types, offsets);
    check_neighbours(MPI_COMM_WORLD, types);

    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    for (size_t i = 1; i < sizeof COUNTS / sizeof *COUNTS; i++) {
        now.count = COUNTS[i];
        check_intercommunicator(inter, rank % 2);
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    report_failures();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_create_resized(MPI_INT, 0, STRIDE * sizeof(int), &strided_int);
    MPI_Type_commit(&strided_int);
    MPI_Op_create(apply_sum, true, &own_sum);
    MPI_Op_create(apply_composition, false, &composition);

    /* Two communicators at a time, whose sizes add up to the world's. */
    for (int first = size; 2 * first >= size; first--) {
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, rank < first, rank, &comm);
        check_communicator(comm);
        MPI_Comm_free(&comm);
    }
    check_world(rank);
    if (!failures)
        printf("rank %d passed %ld checks\n", rank, checks);
    MPI_Type_free(&strided_int);
    MPI_Finalize();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
