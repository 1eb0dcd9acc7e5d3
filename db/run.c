/* A run in memory, and reading one back from the database. */
#include "db/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

const char *thread_level_name(enum thread_level level)
{
    static const char *const names[] = {"single", "funneled", "serialized", "multiple"};
    return level >= THREAD_SINGLE && level <= THREAD_MULTIPLE ? names[level] : NULL;
}

static int by_time(const void *left, const void *right)
{
    const struct run_call *a = left;
    const struct run_call *b = right;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

void run_sort_calls(struct run_call *calls, size_t count)
{
    if (count > 1)
        qsort(calls, count, sizeof *calls, by_time);
}

static void free_extras(struct run_extras *extras)
{
    if (!extras)
        return;
    for (int kind = 0; kind < PROFILE_COUNT; kind++)
        free(extras->profiles[kind].calls);
    for (size_t i = 0; i < extras->setting_count; i++) {
        free(extras->settings[i].name);
        free(extras->settings[i].value);
    }
    free(extras->settings);
    free(extras);
}

void run_free(struct run *run)
{
    if (!run)
        return;
    char *texts[] = {run->cluster,    run->job_id, run->user, run->project, run->partition,
                     run->executable, run->script, run->app,  run->library, run->library_version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    for (size_t i = 0; i < run->call_count; i++)
        free(run->calls[i].sizes);
    free(run->calls);
    for (size_t i = 0; i < run->counter_count; i++)
        free(run->counters[i].event);
    free(run->counters);
    free_extras(run->extras);
    free(run);
}

/* Walks a result's columns from left to right. */
struct cursor {
    sqlite3_stmt *row;
    int column;
};

static char *next_text(struct cursor *at)
{
    return mem_strdup(db_column_text(at->row, at->column++));
}

static double next_number(struct cursor *at)
{
    return db_column_number(at->row, at->column++);
}

static int64_t next_integer(struct cursor *at)
{
    int column = at->column++;
    bool unknown = sqlite3_column_type(at->row, column) == SQLITE_NULL;
    return unknown ? -1 : sqlite3_column_int64(at->row, column);
}

static void read_names(struct cursor *at, struct run *run)
{
    snprintf(run->id, sizeof run->id, "%s", db_column_text(at->row, at->column++));
    run->cluster = next_text(at);
    run->job_id = next_text(at);
    run->user = next_text(at);
    run->project = next_text(at);
    run->partition = next_text(at);
    run->executable = next_text(at);
    run->script = next_text(at);
    run->app = next_text(at);
    run->library = next_text(at);
    run->library_version = next_text(at);
    run->log = next_integer(at);
}

static void read_figures(struct cursor *at, struct run *run)
{
    run->started = next_number(at);
    run->seconds = next_number(at);
    run->ranks = next_integer(at);
    run->ranks_recorded = next_integer(at);
    run->nodes = next_integer(at);
    run->cores = next_number(at);
    run->core_hours = next_number(at);
    run->complete = next_integer(at);
    run->flags = (unsigned)next_integer(at);
    run->thread_required = (enum thread_level)next_integer(at);
    run->thread_provided = (enum thread_level)next_integer(at);
    run->mpi_threads = next_integer(at);
    run->omp_threads = next_integer(at);
    run->mpi_seconds = next_number(at);
    run->collective_seconds = next_number(at);
    run->p2p_seconds = next_number(at);
    run->wait_seconds = next_number(at);
    run->mpi_fraction = next_number(at);
    run->load_balance = next_number(at);
    run->communication_efficiency = next_number(at);
    run->serial_fraction = next_number(at);
    run->local_bytes = next_integer(at);
    run->remote_bytes = next_integer(at);
    run->cpu_seconds = next_number(at);
    run->peak_bytes = next_integer(at);
}

static int load_sizes(struct db *db, int64_t row, int64_t function, struct run_call *call,
                      struct error *err)
{
    sqlite3_stmt *sizes = db_query(db, err, "db/run.sql#sizes", "ll", row, function);
    int found;
    while ((found = db_step(db, sizes, err)) > 0) {
        struct cursor at = {sizes, 0};
        struct run_size *size = MEM_APPEND(call->sizes, call->size_count);
        size->bin = (unsigned)next_integer(&at);
        size->comm_bin = (unsigned)next_integer(&at);
        size->messages = next_integer(&at);
        size->seconds = next_number(&at);
        size->wait_seconds = next_number(&at);
    }
    return found;
}

static int load_call(struct db *db, int64_t row, sqlite3_stmt *calls, struct run *run,
                     struct error *err)
{
    const char *name = db_column_text(calls, 0);
    const struct function *function = function_find(name);
    if (!function)
        return error_set(err, "run %s called %s, which this release does not know", run->id, name);
    struct cursor at = {calls, 1};
    int64_t function_row = next_integer(&at);
    struct run_call *call = MEM_APPEND(run->calls, run->call_count);
    call->function = function;
    call->calls = next_integer(&at);
    call->bytes_sent = next_integer(&at);
    call->bytes_received = next_integer(&at);
    call->messages = next_integer(&at);
    call->block_bytes = next_integer(&at);
    call->seconds = next_number(&at);
    call->wait_seconds = next_number(&at);
    return load_sizes(db, row, function_row, call, err);
}

static int load_calls(struct db *db, int64_t row, struct run *run, struct error *err)
{
    sqlite3_stmt *calls = db_query(db, err, "db/run.sql#calls", "l", row);
    int found;
    while ((found = db_step(db, calls, err)) > 0) {
        if (load_call(db, row, calls, run, err) < 0) {
            sqlite3_reset(calls);
            return -1;
        }
    }
    run_sort_calls(run->calls, run->call_count);
    return found;
}

static int load_counters(struct db *db, int64_t row, struct run *run, struct error *err)
{
    sqlite3_stmt *counters = db_query(db, err, "db/run.sql#counters", "l", row);
    int found;
    while ((found = db_step(db, counters, err)) > 0) {
        struct cursor at = {counters, 0};
        struct run_counter *counter = MEM_APPEND(run->counters, run->counter_count);
        counter->event = next_text(&at);
        counter->value = next_number(&at);
    }
    return found;
}

struct run *run_load(struct db *db, int64_t row, struct error *err)
{
    struct cursor at = {db_query(db, err, "db/run.sql#run", "l", row), 0};
    int found = db_step(db, at.row, err);
    if (found == 0)
        error_set(err, "%s has no run in row %" PRId64, db->path, row);
    if (found <= 0)
        return NULL;
    struct run *run = mem_alloc(1, sizeof *run);
    read_names(&at, run);
    read_figures(&at, run);
    /* While that statement is open, the detail comes from the same state of the database. */
    bool loaded = load_calls(db, row, run, err) == 0 && load_counters(db, row, run, err) == 0;
    sqlite3_reset(at.row);
    if (loaded)
        return run;
    run_free(run);
    return NULL;
}
