/* Merging: calls, bytes and histograms by function, and waiting told apart from transfer.
 *
 * In a collective where every rank needs every other, the last to arrive waits for nobody. So the
 * shortest duration of one call over its ranks is the cost of the operation itself. */
#include <math.h>
#include <sys/param.h>

#include "base/bins.h"
#include "base/map.h"
#include "base/memory.h"
#include "ingest/merge_steps.h"

/* Bounds on the sampled calls that span several parts. Those beyond are not used. */
enum { SHARED_CALLS_PER_ROW = 1024, SHARED_CALLS = 200000 };

/* A function's waiting is unknown unless rows with samples hold this much of its time. */
static const double SAMPLED_SHARE = 0.9;
static const double NS_PER_SECOND = 1e9;

struct row {
    uint32_t key; /* sorts by function, bin and communicator's bin */
    int64_t messages;
    double ns;
    double minima_ns; /* summed over the sampled calls that all their ranks gave */
    int64_t minima, shared_calls;
};

struct shared_call {
    struct row *row;
    int64_t comm_size, ranks, least_ns;
};

struct call_sums {
    struct run_call *calls; /* with nanoseconds for seconds until the end */
    size_t call_count;
    uint32_t *places; /* by the catalogue's order: 1 + the function's place in `calls`, or 0 */
    struct map rows, shared_calls;
    unsigned flags;
};

struct call_sums *call_sums_new(void)
{
    struct call_sums *sums = mem_alloc(1, sizeof *sums);
    sums->places = mem_alloc(function_count, sizeof *sums->places);
    sums->rows = MAP_OF(struct row);
    sums->shared_calls = MAP_OF(struct shared_call);
    return sums;
}

static uint32_t place_of(struct call_sums *sums, const struct function *function)
{
    uint32_t *place = &sums->places[function - functions];
    if (!*place) {
        MEM_APPEND(sums->calls, sums->call_count)->function = function;
        *place = (uint32_t)sums->call_count;
    }
    return *place - 1;
}

static struct row *row_of(struct call_sums *sums, uint32_t place, unsigned bin, unsigned comm_bin)
{
    uint32_t key = (place * BIN_COUNT + bin) * BIN_COUNT + comm_bin;
    struct row *row = map_add(&sums->rows, &key, sizeof key, NULL);
    row->key = key;
    return row;
}

static void add_minimum(struct row *row, int64_t ns)
{
    row->minima++;
    row->minima_ns += (double)ns;
}

static void add_sample(struct call_sums *sums, struct row *row, const struct record_sample *sample)
{
    if (sample->ranks == 0)
        return;
    if (sample->ranks == sample->comm_size) {
        add_minimum(row, sample->ns);
        return;
    }
    const int64_t key[] = {row->key, sample->key, sample->comm_size};
    struct shared_call *call = map_find(&sums->shared_calls, key, sizeof key);
    if (!call) {
        if (row->shared_calls >= SHARED_CALLS_PER_ROW || sums->shared_calls.count >= SHARED_CALLS)
            return;
        row->shared_calls++;
        call = map_add(&sums->shared_calls, key, sizeof key, NULL);
        *call = (struct shared_call){row, sample->comm_size, 0, INT64_MAX};
    }
    call->ranks += sample->ranks;
    call->least_ns = MIN(call->least_ns, sample->ns);
}

static void add_function(struct call_sums *sums, const struct record_function *function)
{
    uint32_t place = place_of(sums, function->function);
    struct run_call *call = &sums->calls[place];
    call->seconds += (double)function->ns;
    add_count(&call->calls, function->calls, &sums->flags);
    add_count(&call->bytes_sent, function->sent, &sums->flags);
    add_count(&call->bytes_received, function->received, &sums->flags);
    add_count(&call->block_bytes, function->block_bytes, &sums->flags);
    for (size_t i = 0; i < function->size_count; i++) {
        const struct record_size *size = &function->sizes[i];
        struct row *row = row_of(sums, place, size->bin, size->comm_bin);
        row->ns += (double)size->ns;
        add_count(&row->messages, size->messages, &sums->flags);
        add_count(&call->messages, size->messages, &sums->flags);
    }
    for (size_t i = 0; i < function->sample_count && function->function->has_waiting; i++) {
        const struct record_sample *sample = &function->samples[i];
        add_sample(sums, row_of(sums, place, sample->bin, sample->comm_bin), sample);
    }
}

void call_sums_add(struct call_sums *sums, const struct record *record)
{
    for (size_t i = 0; i < record->function_count; i++)
        add_function(sums, &record->functions[i]);
}

static void close_shared_calls(struct call_sums *sums)
{
    for (size_t i = 0; i < sums->shared_calls.count; i++) {
        const struct shared_call *call = map_value_at(&sums->shared_calls, i);
        if (call->ranks == call->comm_size)
            add_minimum(call->row, call->least_ns);
    }
    map_free(&sums->shared_calls);
}

static struct run_size size_of(const struct row *row)
{
    double wait_ns = NAN;
    if (row->minima > 0) {
        double transfer_ns = (double)row->messages * row->minima_ns / (double)row->minima;
        wait_ns = rint(fmax(0, row->ns - transfer_ns));
    }
    return (struct run_size){.bin = row->key / BIN_COUNT % BIN_COUNT,
                             .comm_bin = row->key % BIN_COUNT,
                             .messages = row->messages,
                             .seconds = row->ns / NS_PER_SECOND,
                             .wait_seconds = wait_ns / NS_PER_SECOND};
}

static int by_bins(const void *left, const void *right)
{
    const struct run_size *a = left;
    const struct run_size *b = right;
    return a->bin != b->bin ? (int)a->bin - (int)b->bin : (int)a->comm_bin - (int)b->comm_bin;
}

static void finish_waiting(struct run_call *call)
{
    double sampled = 0;
    call->wait_seconds = NAN;
    for (size_t i = 0; i < call->size_count; i++) {
        const struct run_size *size = &call->sizes[i];
        if (!isnan(size->wait_seconds)) {
            sampled += size->seconds;
            call->wait_seconds = fmax(call->wait_seconds, 0) + size->wait_seconds;
        }
    }
    /* Waiting is also unknown where the histogram has more time than the function had. */
    if (sampled >= SAMPLED_SHARE * call->seconds && call->wait_seconds <= call->seconds)
        return;
    call->wait_seconds = NAN;
    for (size_t i = 0; i < call->size_count; i++)
        call->sizes[i].wait_seconds = NAN;
}

static void finish_call(struct run_call *call, struct run *run)
{
    call->seconds /= NS_PER_SECOND;
    if (call->size_count > 1)
        qsort(call->sizes, call->size_count, sizeof *call->sizes, by_bins);
    finish_waiting(call);
    if (!isnan(call->wait_seconds))
        run->wait_seconds = fmax(run->wait_seconds, 0) + call->wait_seconds;
}

void call_sums_finish(struct call_sums *sums, struct run *run)
{
    close_shared_calls(sums);
    for (size_t i = 0; i < sums->rows.count; i++) {
        const struct row *row = map_value_at(&sums->rows, i);
        struct run_call *call = &sums->calls[row->key / BIN_COUNT / BIN_COUNT];
        if (row->messages > 0)
            *MEM_APPEND(call->sizes, call->size_count) = size_of(row);
    }
    run->wait_seconds = NAN;
    for (size_t i = 0; i < sums->call_count; i++)
        finish_call(&sums->calls[i], run);
    run_sort_calls(sums->calls, sums->call_count);
    run->calls = sums->calls;
    run->call_count = sums->call_count;
    run->flags |= sums->flags;
    map_free(&sums->rows);
    free(sums->places);
    free(sums);
}
