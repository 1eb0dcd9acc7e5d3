#include "replay/payload.h"

#include "base/map.h"
#include "base/memory.h"

enum { ROOT = 0, PAGE_BYTES = 4096, MALLOC_ALIGNMENT = 16 };
/* Odd, so that neighbouring elements differ however few of their bits are kept. */
static const uint64_t ELEMENT_STEP = 0x9e3779b97f4a7c15, RANK_STEP = 0xc2b2ae3d27d4eb4f,
                      PEER_STEP = 0x165667b19e3779f9, CALL_STEP = 0x27d4eb2f165667c5;

/* The elements of a block: start, start + step, and so on. The sum of such series is another. */
struct series {
    uint64_t start, step;
};

double payload_buffer_bytes(const struct call *call)
{
    enum collective_id id = call->collective->id;
    return (double)call->bytes * (id == ALLGATHER || id == ALLTOALL ? (double)call->ranks : 1);
}

static MPI_Datatype type_of(int element_bytes)
{
    if (element_bytes == sizeof(uint64_t))
        return MPI_UINT64_T;
    return element_bytes == sizeof(uint32_t) ? MPI_UINT32_T : MPI_UINT8_T;
}

struct payload payload_new(const struct call *call, int rank)
{
    int element_bytes = call_element_bytes(call->bytes);
    size_t receive_bytes = (size_t)payload_buffer_bytes(call);
    size_t send_bytes = call->collective->id == ALLGATHER ? (size_t)call->bytes : receive_bytes;
    struct payload payload = {.collective = call->collective->id,
                              .rank = rank,
                              .ranks = (int)call->ranks,
                              .element_bytes = element_bytes,
                              .count = (int)(call->bytes / element_bytes),
                              .type = type_of(element_bytes),
                              .send_room = g_malloc0(send_bytes + PAGE_BYTES),
                              .receive_room = g_malloc0(receive_bytes + PAGE_BYTES)};
    payload_move(&payload, 0);
    return payload;
}

void payload_free(struct payload *payload)
{
    free(payload->send_room);
    free(payload->receive_room);
}

void payload_move(struct payload *payload, uint64_t seed)
{
    enum { PLACES = PAGE_BYTES / MALLOC_ALIGNMENT };
    uint64_t random = hash_bytes(&payload->rank, sizeof payload->rank, seed);
    payload->send = payload->send_room + random % PLACES * MALLOC_ALIGNMENT;
    payload->receive = payload->receive_room + random / PLACES % PLACES * MALLOC_ALIGNMENT;
}

static struct series sent_by(const struct payload *payload, int rank, int peer)
{
    return (struct series){payload->serial * CALL_STEP + (uint64_t)rank * RANK_STEP +
                               (uint64_t)peer * PEER_STEP,
                           ELEMENT_STEP};
}

static struct series sum_of_all(const struct payload *payload)
{
    uint64_t ranks = (uint64_t)payload->ranks;
    return (struct series){ranks * sent_by(payload, 0, 0).start +
                               ranks * (ranks - 1) / 2 * RANK_STEP,
                           ranks * ELEMENT_STEP};
}

static void write_block(const struct payload *payload, int block, struct series series)
{
    size_t first = (size_t)block * (size_t)payload->count;
    uint64_t value = series.start;
    for (size_t i = first; i < first + (size_t)payload->count; i++, value += series.step) {
        if (payload->element_bytes == sizeof(uint64_t))
            ((uint64_t *)payload->send)[i] = value;
        else if (payload->element_bytes == sizeof(uint32_t))
            ((uint32_t *)payload->send)[i] = (uint32_t)value;
        else
            ((uint8_t *)payload->send)[i] = (uint8_t)value;
    }
}

static bool block_is(const struct payload *payload, int block, struct series series)
{
    size_t first = (size_t)block * (size_t)payload->count;
    uint64_t value = series.start;
    bool right = true;
    for (size_t i = first; i < first + (size_t)payload->count; i++, value += series.step) {
        if (payload->element_bytes == sizeof(uint64_t))
            right &= ((const uint64_t *)payload->receive)[i] == value;
        else if (payload->element_bytes == sizeof(uint32_t))
            right &= ((const uint32_t *)payload->receive)[i] == (uint32_t)value;
        else
            right &= ((const uint8_t *)payload->receive)[i] == (uint8_t)value;
    }
    return right;
}

void payload_fill(struct payload *payload)
{
    payload->serial++;
    if (payload->collective == BCAST && payload->rank != ROOT)
        return;
    for (int peer = 0; peer < (payload->collective == ALLTOALL ? payload->ranks : 1); peer++)
        write_block(payload, peer, sent_by(payload, payload->rank, peer));
}

void payload_call(const struct payload *payload, MPI_Comm comm)
{
    void *send = payload->send, *receive = payload->receive;
    int count = payload->count;
    switch (payload->collective) {
    case ALLGATHER:
        MPI_Allgather(send, count, payload->type, receive, count, payload->type, comm);
        break;
    case ALLREDUCE:
        MPI_Allreduce(send, receive, count, payload->type, MPI_SUM, comm);
        break;
    case ALLTOALL:
        MPI_Alltoall(send, count, payload->type, receive, count, payload->type, comm);
        break;
    case BCAST:
        MPI_Bcast(payload->rank == ROOT ? send : receive, count, payload->type, ROOT, comm);
        break;
    case REDUCE:
        MPI_Reduce(send, receive, count, payload->type, MPI_SUM, ROOT, comm);
        break;
    default:
        MPI_Barrier(comm);
    }
}

static bool has_every_block(const struct payload *payload, int peer)
{
    bool right = true;
    for (int rank = 0; rank < payload->ranks; rank++)
        right &= block_is(payload, rank, sent_by(payload, rank, peer));
    return right;
}

bool payload_is_right(const struct payload *payload)
{
    switch (payload->collective) {
    case ALLGATHER:
        return has_every_block(payload, 0);
    case ALLREDUCE:
        return block_is(payload, 0, sum_of_all(payload));
    case ALLTOALL:
        return has_every_block(payload, payload->rank);
    case BCAST:
        return payload->rank == ROOT || block_is(payload, 0, sent_by(payload, ROOT, 0));
    case REDUCE:
        return payload->rank != ROOT || block_is(payload, 0, sum_of_all(payload));
    default:
        return true;
    }
}
