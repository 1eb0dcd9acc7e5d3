/* The buffers of one collective call, with contents that differ from call to call and can be
 * checked. A reduction adds unsigned integers, whose sum is exact in any order. */
#pragma once

#include <mpi.h>

#include "tune/algorithms.h"

struct payload {
    enum collective_id collective;
    int rank, ranks;
    int element_bytes, count; /* of one block */
    MPI_Datatype type;
    char *send_room, *receive_room;
    char *send, *receive; /* somewhere in their rooms */
    uint64_t serial;      /* of the call that is filled in */
};

/* The size of the larger of a call's two buffers. */
double payload_buffer_bytes(const struct call *call);

struct payload payload_new(const struct call *call, int rank);
void payload_free(struct payload *payload);

/* Moves the buffers within a page. Some processors copy at half speed between addresses that are
 * nearly whole pages apart, which would otherwise pass for a property of some algorithms. */
void payload_move(struct payload *payload, uint64_t seed);

/* The three steps of a call. Rooted collectives have rank 0 as their root. */
void payload_fill(struct payload *payload);
void payload_call(const struct payload *payload, MPI_Comm comm);
bool payload_is_right(const struct payload *payload);
