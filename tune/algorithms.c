#include "tune/algorithms.h"

#include <string.h>

#include "base/memory.h"

#define READS_IGNORED_TYPE                                                                         \
    "with any rule for this collective, Open MPI reads the ignored send type of an in-place "      \
    "call, and crashes on a null one"
#define REORDERS "it reorders a non-commutative operation, and a rule cannot test for one"
#define SPLITS_BY_COUNT "it fails when ranks describe the same data with different datatypes"
#define UNSET_PARAMETER                                                                            \
    "a rule cannot set its parameter single_phase_recv, and MPICH then uses uninitialised memory"
#define INHERITS "it runs whichever algorithms MPI_Reduce and MPI_Bcast have"

const struct collective collectives[COLLECTIVE_COUNT] = {
    {ALLGATHER, 0, "MPI_Allgather", "allgather", READS_IGNORED_TYPE, NULL},
    {ALLREDUCE, 2, "MPI_Allreduce", "allreduce", NULL, "MPIDI_Allreduce_intra_composition_beta"},
    {ALLTOALL, 3, "MPI_Alltoall", "alltoall", READS_IGNORED_TYPE, NULL},
    {BARRIER, 6, "MPI_Barrier", "barrier", NULL, "MPIDI_Barrier_intra_composition_beta"},
    {BCAST, 7, "MPI_Bcast", "bcast", NULL, "MPIDI_Bcast_intra_composition_gamma"},
    {REDUCE, 11, "MPI_Reduce", "reduce", NULL, "MPIDI_Reduce_intra_composition_gamma"},
};

static const struct algorithm algorithms[] = {
    {LIBRARY_MPICH, ALLGATHER, "brucks", 0, 0, NULL},
    {LIBRARY_MPICH, ALLGATHER, "nb", 0, 0, NULL},
    {LIBRARY_MPICH, ALLGATHER, "recursive_doubling", 0, NEEDS_POWER_OF_TWO, NULL},
    {LIBRARY_MPICH, ALLGATHER, "ring", 0, 0, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "nb", 0, 0, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "smp", 0, NEEDS_SHARED_NODES | NEEDS_COMMUTATIVE, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "recursive_doubling", 0, 0, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "reduce_scatter_allgather", 0, NEEDS_LONG_COUNT | NEEDS_BUILT_IN_OP,
     NULL},
    {LIBRARY_MPICH, ALLTOALL, "brucks", 0, 0, NULL},
    {LIBRARY_MPICH, ALLTOALL, "nb", 0, 0, NULL},
    {LIBRARY_MPICH, ALLTOALL, "pairwise", 0, 0, NULL},
    {LIBRARY_MPICH, ALLTOALL, "pairwise_sendrecv_replace", 0, NEEDS_IN_PLACE, NULL},
    {LIBRARY_MPICH, ALLTOALL, "scattered", 0, 0, NULL},
    {LIBRARY_MPICH, BARRIER, "nb", 0, 0, NULL},
    {LIBRARY_MPICH, BARRIER, "smp", 0, NEEDS_SHARED_NODES, NULL},
    {LIBRARY_MPICH, BARRIER, "dissemination", 0, 0, NULL},
    {LIBRARY_MPICH, BCAST, "binomial", 0, 0, NULL},
    {LIBRARY_MPICH, BCAST, "nb", 0, 0, NULL},
    {LIBRARY_MPICH, BCAST, "smp", 0, NEEDS_SHARED_NODES, NULL},
    {LIBRARY_MPICH, BCAST, "scatter_recursive_doubling_allgather", 0, 0, NULL},
    {LIBRARY_MPICH, BCAST, "scatter_ring_allgather", 0, 0, NULL},
    {LIBRARY_MPICH, REDUCE, "binomial", 0, 0, NULL},
    {LIBRARY_MPICH, REDUCE, "nb", 0, 0, NULL},
    {LIBRARY_MPICH, REDUCE, "smp", 0, NEEDS_SHARED_NODES | NEEDS_COMMUTATIVE, NULL},
    {LIBRARY_MPICH, REDUCE, "reduce_scatter_gather", 0, NEEDS_LONG_COUNT | NEEDS_BUILT_IN_OP, NULL},
    /* Added between MPICH 4.1 and 5.0. */
    {LIBRARY_MPICH, ALLGATHER, "k_brucks", 0, 0, NULL},
    {LIBRARY_MPICH, ALLGATHER, "recexch_doubling", 0, 0, NULL},
    {LIBRARY_MPICH, ALLGATHER, "recexch_halving", 0, 0, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "recursive_multiplying", 0, NEEDS_COMMUTATIVE, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "tree", 0, 0, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "recexch", 0, 0, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "ring", 0, NEEDS_COMMUTATIVE, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "k_reduce_scatter_allgather", 0, NEEDS_COMMUTATIVE, NULL},
    {LIBRARY_MPICH, ALLREDUCE, "ccl", 0, NEEDS_GPU_BUFFERS, NULL},
    {LIBRARY_MPICH, ALLTOALL, "k_brucks", 0, 0, NULL},
    {LIBRARY_MPICH, BARRIER, "k_dissemination", 0, 0, NULL},
    {LIBRARY_MPICH, BARRIER, "recexch", 0, 0, UNSET_PARAMETER},
    {LIBRARY_MPICH, BCAST, "tree", 0, 0, NULL},
    {LIBRARY_MPICH, BCAST, "pipelined_tree", 0, 0, NULL},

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
    for (const struct algorithm *row = algorithms; row < algorithms + G_N_ELEMENTS(algorithms);
         row++)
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
