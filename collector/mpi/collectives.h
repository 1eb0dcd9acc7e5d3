/* The byte rules of the collectives: the payload that a rank supplies and is given, own block
 * included. None reads an argument that MPI ignores on this rank. See also rules.h. */
#pragma once

#include "collector/core/traffic.h"
#include "collector/mpi/handles.h"

/* An array of counts, which are wider in the large-count forms. */
struct counts {
    const void *values;
    bool is_large;
};

#define COUNTS(array) ((struct counts){(array), sizeof *(array) > sizeof(int)})

/* For the forms that have a request. */
void count_uniform_later(struct call call, unsigned comm_bin, uint64_t block, uint64_t sent,
                         uint64_t received);

/* A collective whose blocks all have one size. Returns its cell if it was blocking. */
HOT struct cell *count_uniform(const struct call *call, const struct comm *comm, uint64_t block,
                               uint64_t sent, uint64_t received)
{
    if (call->mode != MODE_BLOCKING) {
        count_uniform_later(*call, comm->bin, block, sent, received);
        return NULL;
    }
    call_row(call)->sent += sent;
    call_row(call)->received += received;
    return message_add(call->self, call->function, comm->bin, block, call->ticks);
}

/* For a collective in which every rank needs every other: keeps the durations of a few calls. */
HOT void sample_waiting(const struct call *call, struct comm *comm, struct cell *cell)
{
    if (call->mode != MODE_BLOCKING)
        return;
    uint64_t mixed = comm->sequence += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t key = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> (64 - SAMPLE_KEY_BITS);
    if (unlikely(!comm->is_named))
        cell->hides_waiting |= comm->is_inter;
    else if (unlikely(key < cell->sample_bound))
        cell_sample(cell, (struct sample){key, call->ticks, (uint32_t)comm->size, 1});
}

HOT void rule_allreduce(const struct call *call, int64_t count, MPI_Datatype type, MPI_Comm handle)
{
    struct comm *comm = comm_of(call, handle);
    uint64_t bytes = bytes_of(call, count, type);
    struct cell *cell = count_uniform(call, comm, bytes, bytes, bytes);
    if (likely(bytes > 0))
        sample_waiting(call, comm, cell);
}

void rule_barrier(const struct call *call, MPI_Comm handle);
void rule_bcast(const struct call *call, int64_t count, MPI_Datatype type, int root,
                MPI_Comm handle);
void rule_reduce(const struct call *call, int64_t count, MPI_Datatype type, int root,
                 MPI_Comm handle);
void rule_scan(const struct call *call, int64_t count, MPI_Datatype type, MPI_Comm handle);
void rule_exscan(const struct call *call, int64_t count, MPI_Datatype type, MPI_Comm handle);
void rule_reduce_scatter_block(const struct call *call, int64_t count, MPI_Datatype type,
                               MPI_Comm handle);
void rule_reduce_scatter(const struct call *call, struct counts counts, MPI_Datatype type,
                         MPI_Comm handle);
void rule_gather(const struct call *call, int64_t send_count, MPI_Datatype send_type, int64_t count,
                 MPI_Datatype type, int root, MPI_Comm handle);
void rule_gatherv(const struct call *call, const void *send_buffer, int64_t send_count,
                  MPI_Datatype send_type, struct counts counts, MPI_Datatype type, int root,
                  MPI_Comm handle);
void rule_scatter(const struct call *call, int64_t send_count, MPI_Datatype send_type,
                  int64_t count, MPI_Datatype type, int root, MPI_Comm handle);
void rule_scatterv(const struct call *call, struct counts send_counts, MPI_Datatype send_type,
                   const void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm handle);
void rule_allgather(const struct call *call, const void *send_buffer, int64_t send_count,
                    MPI_Datatype send_type, int64_t count, MPI_Datatype type, MPI_Comm handle);
void rule_allgatherv(const struct call *call, const void *send_buffer, int64_t send_count,
                     MPI_Datatype send_type, struct counts counts, MPI_Datatype type,
                     MPI_Comm handle);
void rule_alltoall(const struct call *call, const void *send_buffer, int64_t send_count,
                   MPI_Datatype send_type, int64_t count, MPI_Datatype type, MPI_Comm handle);
void rule_alltoallv(const struct call *call, const void *send_buffer, struct counts send_counts,
                    MPI_Datatype send_type, struct counts counts, MPI_Datatype type,
                    MPI_Comm handle);
void rule_alltoallw(const struct call *call, const void *send_buffer, struct counts send_counts,
                    const MPI_Datatype *send_types, struct counts counts, const MPI_Datatype *types,
                    MPI_Comm handle);
void rule_neighbor_allgather(const struct call *call, int64_t send_count, MPI_Datatype send_type,
                             int64_t count, MPI_Datatype type, MPI_Comm handle);
void rule_neighbor_allgatherv(const struct call *call, int64_t send_count, MPI_Datatype send_type,
                              struct counts counts, MPI_Datatype type, MPI_Comm handle);
void rule_neighbor_alltoall(const struct call *call, int64_t send_count, MPI_Datatype send_type,
                            int64_t count, MPI_Datatype type, MPI_Comm handle);
void rule_neighbor_alltoallv(const struct call *call, struct counts send_counts,
                             MPI_Datatype send_type, struct counts counts, MPI_Datatype type,
                             MPI_Comm handle);
void rule_neighbor_alltoallw(const struct call *call, struct counts send_counts,
                             const MPI_Datatype *send_types, struct counts counts,
                             const MPI_Datatype *types, MPI_Comm handle);
