#include "collector/core/requests.h"

#include "collector/core/word_map.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct request request_table[1 << REQUEST_TABLE_BITS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct word_map spilled;

/* A count that has reached its limit stays there, which only costs look-ups. */
static void count_spilled(word handle, int change)
{
    struct request *home = &request_table[place_of(handle, REQUEST_TABLE_BITS)];
    if (home->spilled < UINT16_MAX)
        atomic_store_explicit(&home->spilled, home->spilled + change, memory_order_relaxed);
}

struct request *request_take_spilled(word handle)
{
    pthread_mutex_lock(&lock);
    struct request *request = word_map_get(&spilled, handle);
    if (request && !request_claim(request, handle))
        request = NULL;
    pthread_mutex_unlock(&lock);
    return request;
}

/* An entry that this one replaces in the map is taken, and its taker will free it. */
struct request *request_spill(word handle)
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

static void unspill(struct request *request, word handle)
{
    pthread_mutex_lock(&lock);
    if (word_map_get(&spilled, handle) == request)
        word_map_remove(&spilled, handle);
    count_spilled(handle, -1);
    pthread_mutex_unlock(&lock);
    free(request);
}

void request_drop_slowly(struct request *request, word handle)
{
    int saved_errno = errno;
    if (request->is_large)
        polls_release();
    if (request->kind == REQUEST_PERSISTENT)
        free(request->plan);
    if (request == &request_table[place_of(handle, REQUEST_TABLE_BITS)])
        request_put_back(request, HANDLE_NONE);
    else
        unspill(request, handle);
    errno = saved_errno;
}

void call_made_request_compactly(struct call *call, word handle)
{
    call_made_request(call, handle);
}
