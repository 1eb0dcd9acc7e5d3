/* The requests of a rank that have something left to count, by handle. Any thread may complete a
 * request, so they share one direct-mapped table; what collides there spills into a map.
 *
 * An entry is taken out while it is worked on, and then put back or dropped. A taken entry cannot
 * be found, which matters because MPI may hand its handle to another thread before the thread that
 * completed it has come back. All functions keep errno. */
#pragma once

#include "collector/core/polls.h"

/* A transfer of this size or more stops the sampling of polls. */
enum { LARGE_TRANSFER_BYTES = 128 * 1024 };

enum request_kind {
    REQUEST_COUNTED,    /* nothing is left to count: it is only here because it is large */
    REQUEST_RECEIVE,    /* its status tells of one message */
    REQUEST_EXCHANGE,   /* its status tells of bytes received, and its histogram entry is made */
    REQUEST_READ,       /* only the size in its status means anything */
    REQUEST_PERSISTENT, /* it has a plan */
    REQUEST_MATCH,      /* no request, but the message of a matched probe */
};

struct plan;

struct request {
    _Atomic word handle; /* or one of HANDLE_... */
    uint64_t ticks;      /* of the call that made it, which go to its first message */
    union {
        uint64_t capacity; /* bytes that were asked for */
        struct plan *plan; /* owned, from malloc */
    };
    uint16_t function;
    uint8_t kind, comm_bin;
    bool is_large;
    _Atomic uint16_t spilled; /* entries whose place this is, but that are in the map */
};

enum { HANDLE_NONE = 0, HANDLE_TAKEN = 1, REQUEST_TABLE_BITS = 11 };

extern HIDDEN struct request request_table[1 << REQUEST_TABLE_BITS];

struct request *request_take_spilled(word handle);
struct request *request_spill(word handle);
void request_drop_slowly(struct request *request, word handle);

/* Handles of messages and files are entered under a key that no request has. */
HOT word foreign_key(word handle)
{
    return ~handle;
}

HOT bool request_claim(struct request *request, word handle)
{
    if (atomic_load_explicit(&request->handle, memory_order_acquire) != handle)
        return false;
    if (unlikely(atomic_load_explicit(&meter.is_concurrent, memory_order_relaxed)))
        return atomic_compare_exchange_strong(&request->handle, &handle, HANDLE_TAKEN);
    atomic_store_explicit(&request->handle, HANDLE_TAKEN, memory_order_relaxed);
    return true;
}

/* NULL if the handle has no entry. */
HOT struct request *request_take(word handle)
{
    struct request *request = &request_table[place_of(handle, REQUEST_TABLE_BITS)];
    if (likely(handle > HANDLE_TAKEN) && request_claim(request, handle))
        return request;
    bool has_spilled = atomic_load_explicit(&request->spilled, memory_order_relaxed);
    return unlikely(has_spilled) ? request_take_spilled(handle) : NULL;
}

HOT void request_put_back(struct request *request, word handle)
{
    atomic_store_explicit(&request->handle, handle, memory_order_release);
}

HOT void request_drop(struct request *request, word handle)
{
    if (likely(request == &request_table[place_of(handle, REQUEST_TABLE_BITS)] &&
               request->kind != REQUEST_PERSISTENT && !request->is_large))
        request_put_back(request, HANDLE_NONE);
    else
        request_drop_slowly(request, handle);
}

HOT void request_forget(word handle)
{
    struct request *request = request_take(handle);
    if (unlikely(request))
        request_drop(request, handle);
}

/* An entry that is still there under a new request's handle is stale: its request ended unseen. */
HOT void call_made_request(struct call *call, word handle)
{
    call->request = handle;
    request_forget(handle);
}

void call_made_request_compactly(struct call *call, word handle);

HOT void request_set_large(struct request *request, struct thread *self, uint64_t bytes)
{
    request->is_large = bytes >= LARGE_TRANSFER_BYTES;
    if (unlikely(request->is_large))
        polls_hold(self);
}

/* Makes the entry for the call's request, already taken. NULL if there is no memory. */
HOT struct request *request_new(const struct call *call, enum request_kind kind, unsigned comm_bin)
{
    struct request *request = &request_table[place_of(call->request, REQUEST_TABLE_BITS)];
    if (unlikely(!request_claim(request, HANDLE_NONE)) && !(request = request_spill(call->request)))
        return NULL;
    request->ticks = call->ticks;
    request->function = (uint16_t)call->function;
    request->kind = (uint8_t)kind;
    request->comm_bin = (uint8_t)comm_bin;
    return request;
}

/* Enters the call's request, which will move up to `capacity` bytes. */
HOT void request_expect(const struct call *call, enum request_kind kind, unsigned comm_bin,
                        uint64_t capacity)
{
    struct request *request = request_new(call, kind, comm_bin);
    if (unlikely(!request))
        return;
    request->capacity = capacity;
    request_set_large(request, call->self, capacity);
    request_put_back(request, call->request);
}

/* For a call whose bytes are all counted, though they may not have moved yet. */
HOT void request_note_size(const struct call *call, uint64_t bytes)
{
    if (call->mode == MODE_NONBLOCKING && unlikely(bytes >= LARGE_TRANSFER_BYTES) && call->request)
        request_expect(call, REQUEST_COUNTED, 0, bytes);
}
