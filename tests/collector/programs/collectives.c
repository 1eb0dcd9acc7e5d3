/* Calls each collective once in each form: blocking, nonblocking and, with -DPERSISTENT, persistent
 * with two starts where the library can. Data is counted in units of two ints; it is sent as ints
 * and received as pairs, so that a mix-up of the two sides shows. What MPI ignores is given as
 * nonsense. */
#include "scenario.h"

enum { MOST_PEERS = 5, SLOT = 32, BLOCK = 5, INTS_PER_UNIT = 2, NONSENSE = 777 };
enum { INTS = BLOCK * INTS_PER_UNIT };
static const int OWN_UNITS[MOST_PEERS] = {2, 0, 7, 1, 4};

struct side {
    void *buffer;
    count_type count, *counts, *mixed_counts;
    offset_type *offsets, *byte_offsets;
    MPI_Aint *wide_offsets;
    MPI_Datatype type, *mixed_types;
};

struct storage {
    long long data[MOST_PEERS * SLOT];
    count_type counts[MOST_PEERS], mixed_counts[MOST_PEERS];
    offset_type offsets[MOST_PEERS], byte_offsets[MOST_PEERS];
    MPI_Aint wide_offsets[MOST_PEERS];
    MPI_Datatype mixed_types[MOST_PEERS];
};

/* World ranks, in the order of the communicator or the topology. */
struct peers {
    int count, ranks[MOST_PEERS];
};

static MPI_Comm comm;
static MPI_Datatype pair;
static MPI_Request request;
static struct peers sources, targets;
static bool in_place, receive_pairs = true;
static int starts = 2;

#define IGNORED ((struct side){.count = NONSENSE, .type = MPI_DATATYPE_NULL})
#define IN_PLACE                                                                                   \
    ((struct side){.buffer = MPI_IN_PLACE, .count = NONSENSE, .type = MPI_DATATYPE_NULL})
#define PLAIN(side) (side).buffer, (side).count, (side).type
#define VARYING(side) (side).buffer, (side).counts, (side).offsets, (side).type
#define MIXED(side, offsets) (side).buffer, (side).mixed_counts, (side).offsets, (side).mixed_types

#ifdef PERSISTENT
static void start_and_free(void)
{
    for (int i = 0; i < starts; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}
#define PERSISTENTLY(function, ...)                                                                \
    (function(__VA_ARGS__, MPI_INFO_NULL, &request), start_and_free())
#else
#define PERSISTENTLY(function, ...) (void)0
#endif

#define EVERY_FORM(blocking, nonblocking, ...)                                                     \
    (FORM(blocking)(__VA_ARGS__), FORM(nonblocking)(__VA_ARGS__, &request),                        \
     MPI_Wait(&request, MPI_STATUS_IGNORE), PERSISTENTLY(FORM(blocking##_init), __VA_ARGS__))

/* The units that go from one rank to another, by three rules. */
static int equal(int from, int to)
{
    (void)from, (void)to;
    return BLOCK;
}

static int by_sender(int from, int to)
{
    (void)to;
    return OWN_UNITS[from];
}

static int by_receiver(int from, int to)
{
    return by_sender(to, from);
}

static int by_both(int from, int to)
{
    return in_place ? (from + to) % 4 : (2 * from + 3 * to) % 5;
}

static struct side lay_out(struct storage *storage, const int *units, int peers, bool as_pairs)
{
    for (int i = 0; i < peers; i++) {
        bool is_pair = i % 2 || in_place; /* MPICH 4.0 cannot mix types in place */
        storage->counts[i] = as_pairs ? units[i] : units[i] * INTS_PER_UNIT;
        storage->mixed_counts[i] = is_pair ? units[i] : units[i] * INTS_PER_UNIT;
        storage->mixed_types[i] = is_pair ? pair : MPI_INT;
        storage->offsets[i] = i * SLOT;
        storage->byte_offsets[i] = i * SLOT * (int)sizeof(long long);
        storage->wide_offsets[i] = storage->byte_offsets[i];
    }
    return (struct side){storage->data,         storage->counts[0],        storage->counts,
                         storage->mixed_counts, storage->offsets,          storage->byte_offsets,
                         storage->wide_offsets, as_pairs ? pair : MPI_INT, storage->mixed_types};
}

static struct side outgoing(int (*rule)(int, int))
{
    static struct storage storage;
    int units[MOST_PEERS];
    for (int i = 0; i < targets.count; i++)
        units[i] = rule(rank, targets.ranks[i] < 0 ? rank : targets.ranks[i]);
    return lay_out(&storage, units, targets.count, false);
}

static struct side incoming(int (*rule)(int, int))
{
    static struct storage storage;
    int units[MOST_PEERS];
    for (int i = 0; i < sources.count; i++)
        units[i] = rule(sources.ranks[i] < 0 ? rank : sources.ranks[i], rank);
    return lay_out(&storage, units, sources.count, receive_pairs);
}

/* A rank may be the root, one of those that the root serves, both or neither. */
static void rooted(int root, bool is_root, bool is_served)
{
    struct side own = is_root && in_place ? IN_PLACE : IGNORED, in, out;
    bool moves = is_served && !(is_root && in_place);

    out = outgoing(equal), in = incoming(equal);
    EVERY_FORM(MPI_Bcast, MPI_Ibcast, PLAIN(out), root, comm);
    void *supplied = is_root && in_place ? MPI_IN_PLACE : out.buffer;
    EVERY_FORM(MPI_Reduce, MPI_Ireduce, supplied, in.buffer, INTS, MPI_INT, MPI_SUM, root, comm);

    out = moves ? outgoing(equal) : own, in = is_root ? incoming(equal) : IGNORED;
    EVERY_FORM(MPI_Gather, MPI_Igather, PLAIN(out), PLAIN(in), root, comm);
    out = moves ? outgoing(by_sender) : own, in = is_root ? incoming(by_sender) : IGNORED;
    EVERY_FORM(MPI_Gatherv, MPI_Igatherv, PLAIN(out), VARYING(in), root, comm);

    out = is_root ? outgoing(equal) : IGNORED, in = moves ? incoming(equal) : own;
    int usual_starts = starts;
    starts = 1; /* MPICH 4.0 cannot start a scatter again */
    EVERY_FORM(MPI_Scatter, MPI_Iscatter, PLAIN(out), PLAIN(in), root, comm);
    starts = usual_starts;
    out = is_root ? outgoing(by_receiver) : IGNORED, in = moves ? incoming(by_receiver) : own;
    EVERY_FORM(MPI_Scatterv, MPI_Iscatterv, VARYING(out), PLAIN(in), root, comm);
}

static void all_to_all(void)
{
    MPI_Barrier(comm);
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    PERSISTENTLY(MPI_Barrier_init, comm);

    struct side out = in_place ? IN_PLACE : outgoing(equal), in = incoming(equal);
    EVERY_FORM(MPI_Allreduce, MPI_Iallreduce, out.buffer, in.buffer, INTS, MPI_INT, MPI_SUM, comm);
    EVERY_FORM(MPI_Allgather, MPI_Iallgather, PLAIN(out), PLAIN(in), comm);
    EVERY_FORM(MPI_Alltoall, MPI_Ialltoall, PLAIN(out), PLAIN(in), comm);

    out = in_place ? IN_PLACE : outgoing(by_sender), in = incoming(by_sender);
    EVERY_FORM(MPI_Allgatherv, MPI_Iallgatherv, PLAIN(out), VARYING(in), comm);

    out = in_place ? IN_PLACE : outgoing(by_both), in = incoming(by_both);
    EVERY_FORM(MPI_Alltoallv, MPI_Ialltoallv, VARYING(out), VARYING(in), comm);
    EVERY_FORM(MPI_Alltoallw, MPI_Ialltoallw, MIXED(out, byte_offsets), MIXED(in, byte_offsets),
               comm);
}

/* The counts are of ints, and `counts` has one for each rank of the local group. */
static void reduce_and_scatter(count_type count, const count_type *counts)
{
    void *out = in_place ? MPI_IN_PLACE : outgoing(equal).buffer, *in = incoming(equal).buffer;
    EVERY_FORM(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, count, MPI_INT,
               MPI_SUM, comm);
    EVERY_FORM(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, comm);
}

static void within_one_group(void)
{
    enum { ROOT = 2 };
    REQUIRE(ranks == 3);
    comm = MPI_COMM_WORLD;
    pair = contiguous(INTS_PER_UNIT, MPI_INT);
    sources = targets = (struct peers){3, {0, 1, 2}};
    rooted(ROOT, rank == ROOT, true);
    all_to_all();
    reduce_and_scatter(INTS, (count_type[]){4, 0, 14});
    void *out = in_place ? MPI_IN_PLACE : outgoing(equal).buffer, *in = incoming(equal).buffer;
    EVERY_FORM(MPI_Scan, MPI_Iscan, out, in, INTS, MPI_INT, MPI_SUM, comm);
    EVERY_FORM(MPI_Exscan, MPI_Iexscan, out, in, INTS, MPI_INT, MPI_SUM, comm);
    MPI_Type_free(&pair);
}

static void within_one_group_in_place(void)
{
    in_place = true;
    within_one_group();
}

/* Ranks 0 and 1 face ranks 2, 3 and 4. Rank 0 is the root. */
static void between_groups(void)
{
    REQUIRE(ranks == 5);
    bool first = rank < 2;
    MPI_Comm group;
    starts = 1;            /* MPICH 4.0 cannot start these again */
    receive_pairs = false; /* Open MPI 4.1's scatter between groups needs one type on both sides */
    MPI_Comm_split(MPI_COMM_WORLD, first, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, first ? 2 : 0, 0, &comm);
    pair = contiguous(INTS_PER_UNIT, MPI_INT);
    sources = targets = first ? (struct peers){3, {2, 3, 4}} : (struct peers){2, {0, 1}};
    rooted(rank == 0 ? MPI_ROOT : first ? MPI_PROC_NULL : 0, rank == 0, !first);
    all_to_all();
    reduce_and_scatter(first ? 6 : 4, first ? (count_type[]){2, 10} : (count_type[]){4, 2, 6});
    MPI_Type_free(&pair);
}

static void with_neighbours(void)
{
    pair = contiguous(INTS_PER_UNIT, MPI_INT);
    struct side out = outgoing(equal), in = incoming(equal);
    EVERY_FORM(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, PLAIN(out), PLAIN(in), comm);
    EVERY_FORM(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, PLAIN(out), PLAIN(in), comm);
    out = outgoing(by_sender), in = incoming(by_sender);
    EVERY_FORM(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, PLAIN(out), VARYING(in), comm);
    out = outgoing(by_both), in = incoming(by_both);
    EVERY_FORM(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, VARYING(out), VARYING(in), comm);
    EVERY_FORM(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, MIXED(out, wide_offsets),
               MIXED(in, wide_offsets), comm);
    MPI_Type_free(&pair);
}

/* The ends of a line have MPI_PROC_NULL for a neighbour. */
static void on_a_line(void)
{
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){false}, false, &comm);
    sources = targets = (struct peers){2, {rank - 1, rank + 1 < ranks ? rank + 1 : -1}};
    with_neighbours();
}

static void on_a_star(void)
{
    MPI_Graph_create(MPI_COMM_WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, false, &comm);
    sources = targets = rank == 0 ? (struct peers){2, {1, 2}} : (struct peers){1, {0}};
    with_neighbours();
}

static void on_one_way_edges(void)
{
    static const struct peers SOURCES[] = {{1, {2}}, {1, {0}}, {2, {0, 1}}};
    static const struct peers TARGETS[] = {{2, {1, 2}}, {1, {2}}, {1, {0}}};
    static const int WEIGHTS[] = {1, 1};
    sources = SOURCES[rank], targets = TARGETS[rank];
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, sources.count, sources.ranks, WEIGHTS,
                                   targets.count, targets.ranks, WEIGHTS, MPI_INFO_NULL, false,
                                   &comm);
    with_neighbours();
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"one-group", within_one_group, MPI_THREAD_SINGLE},
        {"in-place", within_one_group_in_place, MPI_THREAD_SINGLE},
        {"two-groups", between_groups, MPI_THREAD_SINGLE},
        {"line", on_a_line, MPI_THREAD_SINGLE},
        {"star", on_a_star, MPI_THREAD_SINGLE},
        {"one-way", on_one_way_edges, MPI_THREAD_SINGLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
