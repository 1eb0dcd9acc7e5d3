#include "tune/mpich_parameters.h"

const struct mpich_parameter mpich_parameters[] = {
    {ALLGATHER, "k_brucks", "k", "BRUCKS_KVAL", "2"},
    {ALLGATHER, "recexch_doubling", "k", "RECEXCH_KVAL", "2"},
    {ALLGATHER, "recexch_doubling", "single_phase_recv", "RECEXCH_SINGLE_PHASE_RECV", "0"},
    {ALLGATHER, "recexch_halving", "k", "RECEXCH_KVAL", "2"},
    {ALLGATHER, "recexch_halving", "single_phase_recv", "RECEXCH_SINGLE_PHASE_RECV", "0"},

    {ALLREDUCE, "recursive_multiplying", "k", "RECURSIVE_MULTIPLYING_KVAL", "2"},
    {ALLREDUCE, "tree", "tree_type", "TREE_TYPE", "knomial_1"},
    {ALLREDUCE, "tree", "k", "TREE_KVAL", "2"},
    {ALLREDUCE, "tree", "chunk_size", "TREE_PIPELINE_CHUNK_SIZE", "0"},
    {ALLREDUCE, "tree", "buffer_per_child", "TREE_BUFFER_PER_CHILD", "0"},
    {ALLREDUCE, "recexch", "k", "RECEXCH_KVAL", "2"},
    {ALLREDUCE, "recexch", "single_phase_recv", "RECEXCH_SINGLE_PHASE_RECV", "0"},
    {ALLREDUCE, "k_reduce_scatter_allgather", "k", "RECEXCH_KVAL", "2"},
    {ALLREDUCE, "k_reduce_scatter_allgather", "single_phase_recv", "RECEXCH_SINGLE_PHASE_RECV",
     "0"},

    {ALLTOALL, "k_brucks", "k", "BRUCKS_KVAL", "2"},

    {BARRIER, "k_dissemination", "k", "DISSEM_KVAL", "2"},

    {BCAST, "tree", "tree_type", "TREE_TYPE", "kary"},
    {BCAST, "tree", "k", "TREE_KVAL", "2"},
    {BCAST, "tree", "is_non_blocking", "IS_NON_BLOCKING", "1"},
    {BCAST, "pipelined_tree", "tree_type", "TREE_TYPE", "kary"},
    {BCAST, "pipelined_tree", "k", "TREE_KVAL", "2"},
    {BCAST, "pipelined_tree", "is_non_blocking", "IS_NON_BLOCKING", "1"},
    {BCAST, "pipelined_tree", "chunk_size", "TREE_PIPELINE_CHUNK_SIZE", "8192"},
    {BCAST, "pipelined_tree", "recv_pre_posted", "RECV_PRE_POST", "0"},
    {0},
};
