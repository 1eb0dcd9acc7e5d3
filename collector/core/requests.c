#include "collector/core/requests.h"

#include "collector/core/word_map.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct request request_table[1 << REQUEST_TABLE_BITS];

_Atomic size_t requests_spilled;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct word_map spilled;

/* How many have spilled from each place, so that looking for another handle takes no lock. */
static _Atomic uint32_t spilled_from[1 << REQUEST_TABLE_BITS];

/* The lock is held. */
static void count_spilled(word handle, int change)
{
    _Atomic uint32_t *count = &spilled_from[place_of(handle, REQUEST_TABLE_BITS)];
    atomic_store_explicit(count, *count + change, memory_order_relaxed);
    atomic_store_explicit(&requests_spilled, requests_spilled + change, memory_order_relaxed);
}

struct request *request_take_spilled(word handle)
{
    if (!spilled_from[place_of(handle, REQUEST_TABLE_BITS)])
        return NULL;
    pthread_mutex_lock(&lock);
    struct request *request = word_map_get(&spilled, handle);
    if (request && !request_claim(request, handle))
        request = NULL;
    pthread_mutex_unlock(&lock);
    return request;
}

/* An entry that this one replaces in the map is taken, and its taker will free it. */
static struct request *request_spill(word handle)
{
    int saved_errno = errno;
    struct request *request = malloc(sizeof *request);
    if (request) {
        *request = (struct request){.handle = HANDLE_TAKEN};
        pthread_mutex_lock(&lock);
        bool is_entered = word_map_put(&spilled, handle, request);
        count_spilled(handle, is_entered);
        pthread_mutex_unlock(&lock);
        if (!is_entered) {
            free(request);
            request = NULL;
        }
    }
    if (!request)
        meter_lost_count();
    errno = saved_errno;
    return request;
}

static void free_quietly(void *memory)
{
    int saved_errno = errno;
    free(memory);
    errno = saved_errno;
}

static void unspill(struct request *request, word handle)
{
    pthread_mutex_lock(&lock);
    if (word_map_get(&spilled, handle) == request)
        word_map_remove(&spilled, handle);
    count_spilled(handle, -1);
    pthread_mutex_unlock(&lock);
    free_quietly(request);
}

void request_set_size(struct request *request, struct thread *self, uint64_t bytes)
{
    bool is_large = bytes >= LARGE_TRANSFER_BYTES;
    if (is_large && !request->posted.is_large)
        polls_hold(self);
    if (!is_large && request->posted.is_large)
        polls_release();
    request->posted.is_large = is_large;
}

struct request *request_new(word handle, struct posting posting)
{
    struct request *request = request_place(handle);
    if (!request_claim(request, HANDLE_NONE))
        request = request_spill(handle);
    if (request)
        request->posted = posting;
    return request;
}

void request_enter(struct thread *self, word handle, struct posting posting, uint64_t capacity)
{
    struct request *request = handle ? request_new(handle, posting) : NULL;
    if (!request)
        return;
    request->capacity = capacity;
    request_set_size(request, self, capacity);
    request_put_back(request, handle);
}

void request_drop(struct request *request, word handle)
{
    request_set_size(request, NULL, 0);
    if (request->posted.kind == REQUEST_PERSISTENT)
        free_quietly(request->plan);
    if (request == request_place(handle))
        request_put_back(request, HANDLE_NONE);
    else
        unspill(request, handle);
}

void request_forget(word handle)
{
    struct request *request = request_take(handle);
    if (request)
        request_drop(request, handle);
}

void request_mark_cancelled(word handle, bool is_cancelled)
{
    struct request *request = request_place(handle);
    if (handle > HANDLE_TAKEN && request_handle(request) == handle) {
        request->posted.is_cancelled = is_cancelled;
    } else if (spilled_from[place_of(handle, REQUEST_TABLE_BITS)]) {
        pthread_mutex_lock(&lock);
        request = word_map_get(&spilled, handle);
        if (request)
            request->posted.is_cancelled = is_cancelled;
        pthread_mutex_unlock(&lock);
    }
}

void call_made_request_compactly(struct call *call, word handle)
{
    call_made_request(call, handle);
}
