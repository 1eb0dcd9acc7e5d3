#include "reports/tune/algorithms.h"

#include <string.h>

#include "base/memory.h"

#define READS_IGNORED_TYPE                                                                         \
    "with any rule for this collective, Open MPI reads the ignored send type of an in-place "      \
    "call, and crashes on a null one"
#define REORDERS "it reorders a non-commutative operation, and a rule cannot test for one"
#define SPLITS_BY_COUNT "it fails when ranks describe the same data with different datatypes"
#define INHERITS "it runs whichever algorithms MPI_Reduce and MPI_Bcast have"

const struct collective collectives[COLLECTIVE_COUNT] = {
    {ALLGATHER, "MPI_Allgather", "allgather", 0, READS_IGNORED_TYPE, NULL},
    {ALLREDUCE, "MPI_Allreduce", "allreduce", 2, NULL, "MPIDI_Allreduce_intra_composition_beta"},
    {ALLTOALL, "MPI_Alltoall", "alltoall", 3, READS_IGNORED_TYPE, NULL},
    {BARRIER, "MPI_Barrier", "barrier", 6, NULL, "MPIDI_Barrier_intra_composition_beta"},
    {BCAST, "MPI_Bcast", "bcast", 7, NULL, "MPIDI_Bcast_intra_composition_gamma"},
    {REDUCE, "MPI_Reduce", "reduce", 11, NULL, "MPIDI_Reduce_intra_composition_gamma"},
};

#define MPICH(collective, name, needs)                                                             \
    {                                                                                              \
        LIBRARY_MPICH, collective, name, 0, needs, NULL                                            \
    }

static const struct algorithm algorithms[] = {
    MPICH(ALLGATHER, "brucks", 0),
    MPICH(ALLGATHER, "nb", 0),
    MPICH(ALLGATHER, "recursive_doubling", NEEDS_POWER_OF_TWO),
    MPICH(ALLGATHER, "ring", 0),
    MPICH(ALLREDUCE, "nb", 0),
    MPICH(ALLREDUCE, "smp", NEEDS_SHARED_NODES | NEEDS_COMMUTATIVE),
    MPICH(ALLREDUCE, "recursive_doubling", 0),
    MPICH(ALLREDUCE, "reduce_scatter_allgather", NEEDS_LONG_COUNT | NEEDS_BUILT_IN_OP),
    MPICH(ALLTOALL, "brucks", 0),
    MPICH(ALLTOALL, "nb", 0),
    MPICH(ALLTOALL, "pairwise", 0),
    MPICH(ALLTOALL, "pairwise_sendrecv_replace", NEEDS_IN_PLACE),
    MPICH(ALLTOALL, "scattered", 0),
    MPICH(BARRIER, "nb", 0),
    MPICH(BARRIER, "smp", NEEDS_SHARED_NODES),
    MPICH(BARRIER, "dissemination", 0),
    MPICH(BCAST, "binomial", 0),
    MPICH(BCAST, "nb", 0),
    MPICH(BCAST, "smp", NEEDS_SHARED_NODES),
    MPICH(BCAST, "scatter_recursive_doubling_allgather", 0),
    MPICH(BCAST, "scatter_ring_allgather", 0),
    MPICH(REDUCE, "binomial", 0),
    MPICH(REDUCE, "nb", 0),
    MPICH(REDUCE, "smp", NEEDS_SHARED_NODES | NEEDS_COMMUTATIVE),
    MPICH(REDUCE, "reduce_scatter_gather", NEEDS_LONG_COUNT | NEEDS_BUILT_IN_OP),

    {LIBRARY_OPEN_MPI, ALLGATHER, "linear", 1, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLGATHER, "bruck", 2, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLGATHER, "recursive_doubling", 3, NEEDS_POWER_OF_TWO, NULL},
    {LIBRARY_OPEN_MPI, ALLGATHER, "ring", 4, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLGATHER, "neighbor", 5, NEEDS_EVEN_RANKS, NULL},
    {LIBRARY_OPEN_MPI, ALLGATHER, "two_proc", 6, NEEDS_TWO_RANKS, NULL},
    {LIBRARY_OPEN_MPI, ALLREDUCE, "basic_linear", 1, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLREDUCE, "nonoverlapping", 2, 0, INHERITS},
    {LIBRARY_OPEN_MPI, ALLREDUCE, "recursive_doubling", 3, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLREDUCE, "ring", 4, NEEDS_LONG_COUNT, REORDERS},
    {LIBRARY_OPEN_MPI, ALLREDUCE, "segmented_ring", 5, NEEDS_LONG_COUNT, REORDERS},
    {LIBRARY_OPEN_MPI, ALLREDUCE, "rabenseifner", 6, NEEDS_LONG_COUNT, NULL},
    {LIBRARY_OPEN_MPI, ALLTOALL, "linear", 1, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLTOALL, "pairwise", 2, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLTOALL, "modified_bruck", 3, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLTOALL, "linear_sync", 4, 0, NULL},
    {LIBRARY_OPEN_MPI, ALLTOALL, "two_proc", 5, NEEDS_TWO_RANKS, NULL},
    {LIBRARY_OPEN_MPI, BARRIER, "linear", 1, 0, NULL},
    {LIBRARY_OPEN_MPI, BARRIER, "double_ring", 2, 0, NULL},
    {LIBRARY_OPEN_MPI, BARRIER, "recursive_doubling", 3, 0, NULL},
    {LIBRARY_OPEN_MPI, BARRIER, "bruck", 4, 0, NULL},
    {LIBRARY_OPEN_MPI, BARRIER, "two_proc", 5, NEEDS_TWO_RANKS, NULL},
    {LIBRARY_OPEN_MPI, BARRIER, "tree", 6, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "basic_linear", 1, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "chain", 2, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "pipeline", 3, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "split_binary_tree", 4, 0, SPLITS_BY_COUNT},
    {LIBRARY_OPEN_MPI, BCAST, "binary_tree", 5, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "binomial", 6, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "knomial", 7, 0, NULL},
    {LIBRARY_OPEN_MPI, BCAST, "scatter_allgather", 8, NEEDS_LONG_COUNT, SPLITS_BY_COUNT},
    {LIBRARY_OPEN_MPI, BCAST, "scatter_allgather_ring", 9, NEEDS_LONG_COUNT, SPLITS_BY_COUNT},
    {LIBRARY_OPEN_MPI, REDUCE, "linear", 1, 0, NULL},
    {LIBRARY_OPEN_MPI, REDUCE, "chain", 2, 0, REORDERS},
    {LIBRARY_OPEN_MPI, REDUCE, "pipeline", 3, 0, REORDERS},
    {LIBRARY_OPEN_MPI, REDUCE, "binary", 4, 0, REORDERS},
    {LIBRARY_OPEN_MPI, REDUCE, "binomial", 5, 0, REORDERS},
    {LIBRARY_OPEN_MPI, REDUCE, "in-order_binary", 6, 0, NULL},
    {LIBRARY_OPEN_MPI, REDUCE, "rabenseifner", 7, NEEDS_LONG_COUNT, NULL},
};

const struct collective *collective_find(const char *function)
{
    for (size_t i = 0; i < COLLECTIVE_COUNT; i++)
        if (strcmp(collectives[i].function, function) == 0)
            return &collectives[i];
    return NULL;
}

const struct algorithm *algorithm_find(const char *library, enum collective_id collective,
                                       const char *name)
{
    for (const struct algorithm *row = algorithms; row < algorithms + COUNT_OF(algorithms); row++)
        if (row->collective == collective && strcmp(row->library, library) == 0 &&
            strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

int call_element_bytes(int64_t bytes)
{
    if (bytes % (int)sizeof(uint64_t) == 0)
        return sizeof(uint64_t);
    return bytes % (int)sizeof(uint32_t) == 0 ? sizeof(uint32_t) : 1;
}

bool algorithm_fits(const struct algorithm *algorithm, const struct call *call)
{
    unsigned met = NEEDS_COMMUTATIVE | NEEDS_BUILT_IN_OP;
    met |= call->ranks == 2 ? NEEDS_TWO_RANKS : 0;
    met |= call->ranks % 2 == 0 ? NEEDS_EVEN_RANKS : 0;
    met |= (call->ranks & (call->ranks - 1)) == 0 ? NEEDS_POWER_OF_TWO : 0;
    met |= call->bytes / call_element_bytes(call->bytes) >= call->ranks ? NEEDS_LONG_COUNT : 0;
    met |= call->nodes < call->ranks ? NEEDS_SHARED_NODES : 0;
    return (algorithm->needs & ~met) == 0;
}
