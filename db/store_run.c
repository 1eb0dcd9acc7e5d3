/* Writing one run, with its calls, sizes and counters. */
#include <math.h>

#include "base/memory.h"
#include "db/rollup.h"
#include "db/store_names.h"

/* A whole number takes fewer bytes in the file than any other. */
static double whole_ns(double seconds)
{
    return rint(seconds * 1e9);
}

/* As the tables of detail hold it. Rounding changes it by less than one part in four million. */
static double packed_time(double seconds)
{
    double ns = whole_ns(seconds);
    return ns > INT32_MAX ? -rint(seconds * 1e6) : ns;
}

struct references {
    int64_t cluster, user, project, partition, executable, library;
};

static int find_references(struct store *store, const struct run *run, struct references *to,
                           struct error *err)
{
    if (store_name(store, run->cluster, &to->cluster, err) < 0 ||
        store_name(store, run->user, &to->user, err) < 0 ||
        store_name(store, run->project, &to->project, err) < 0 ||
        store_name(store, run->partition, &to->partition, err) < 0 ||
        store_executable(store, run, &to->executable, err) < 0)
        return -1;
    return store_library(store, run, &to->library, err);
}

/* A `row` of 0 takes the next free one. */
static int add_totals(struct store *store, const struct run *run, int64_t *row, struct error *err)
{
    struct references to = {0};
    if (find_references(store, run, &to, err) < 0)
        return -1;
    /* clang-format off */
    sqlite3_stmt *add = db_query(
        store->db, err, "db/store.sql#add_run",
        "zsszzlzzlz" "ldllldd" "iiiill" "dddd" "dddd" "lldl",
        *row, run->id, run->job_id, run->log, to.cluster, to.user, to.project, to.partition,
            to.executable, to.library,
        (int64_t)run->started, run->seconds, run->ranks, run->ranks_recorded, run->nodes,
            run->cores, run->core_hours,
        run->complete, (int)run->flags, run->thread_required, run->thread_provided,
            run->mpi_threads, run->omp_threads,
        whole_ns(run->mpi_seconds), whole_ns(run->collective_seconds), whole_ns(run->p2p_seconds),
            whole_ns(run->wait_seconds),
        run->mpi_fraction, run->load_balance, run->communication_efficiency, run->serial_fraction,
        run->local_bytes, run->remote_bytes, whole_ns(run->cpu_seconds), run->peak_bytes);
    /* clang-format on */
    if (db_finish(store->db, add, err) < 0)
        return -1;
    *row = sqlite3_last_insert_rowid(store->db->handle);
    return 0;
}

static int add_call(struct db *db, int64_t row, int64_t function, const struct run_call *call,
                    struct error *err)
{
    sqlite3_stmt *add =
        db_query(db, err, "db/store.sql#add_call", "lllddllll", row, function, call->calls,
                 packed_time(call->seconds), packed_time(call->wait_seconds), call->bytes_sent,
                 call->bytes_received, call->messages, call->block_bytes);
    int result = db_finish(db, add, err);
    for (size_t i = 0; i < call->size_count && result == 0; i++) {
        const struct run_size *size = &call->sizes[i];
        add = db_query(db, err, "db/store.sql#add_size", "lliildd", row, function, size->bin,
                       size->comm_bin, size->messages, packed_time(size->seconds),
                       packed_time(size->wait_seconds));
        result = db_finish(db, add, err);
    }
    return result;
}

struct keyed_call {
    int64_t function;
    const struct run_call *call;
};

static int by_function(const void *left, const void *right)
{
    const struct keyed_call *a = left;
    const struct keyed_call *b = right;
    return (a->function > b->function) - (a->function < b->function);
}

/* Rows that come in the order of their key are the quickest to add, and fill their pages best. */
static int add_calls(struct store *store, const struct run *run, int64_t row, struct error *err)
{
    struct keyed_call *calls = mem_alloc(run->call_count, sizeof *calls);
    int result = 0;
    for (size_t i = 0; i < run->call_count && result == 0; i++) {
        calls[i].call = &run->calls[i];
        result = store_function(store, run->calls[i].function, &calls[i].function, err);
    }
    qsort(calls, run->call_count, sizeof *calls, by_function);
    for (size_t i = 0; i < run->call_count && result == 0; i++)
        result = add_call(store->db, row, calls[i].function, calls[i].call, err);
    free(calls);
    return result;
}

static int add_counters(struct store *store, const struct run *run, int64_t row, struct error *err)
{
    for (size_t i = 0; i < run->counter_count; i++) {
        int64_t event;
        if (store_name(store, run->counters[i].event, &event, err) < 0)
            return -1;
        sqlite3_stmt *add = db_query(store->db, err, "db/store.sql#add_counter", "lld", row, event,
                                     run->counters[i].value);
        if (db_finish(store->db, add, err) < 0)
            return -1;
    }
    return 0;
}

/* Leaves `row` at 0 if there is no such run. */
static int find_run(struct db *db, const char *run_id, int64_t *row, bool *pruned,
                    struct error *err)
{
    sqlite3_stmt *find = db_query(db, err, "db/store.sql#find_run", "s", run_id);
    int found = db_step(db, find, err);
    *row = found > 0 ? sqlite3_column_int64(find, 0) : 0;
    *pruned = found > 0 && (sqlite3_column_int(find, 1) & RUN_PRUNED);
    sqlite3_reset(find);
    return found < 0 ? -1 : 0;
}

static int delete_row(struct store *store, int64_t row, struct error *err)
{
    static const char *const steps[] = {
        "db/store.sql#make_job_pending", "db/store.sql#delete_calls", "db/store.sql#delete_sizes",
        "db/store.sql#delete_counters",  "db/store.sql#delete_claim", "db/store.sql#delete_run"};
    int result = rollup_withdraw(store->rollup, row, err);
    for (size_t i = 0; i < COUNT_OF(steps) && result == 0; i++)
        result = db_finish(store->db, db_query(store->db, err, steps[i], "l", row), err);
    return result;
}

int store_run(struct store *store, const struct run *run, int64_t *row, struct error *err)
{
    struct db *db = store->db;
    bool pruned;
    if (find_run(db, run->id, row, &pruned, err) < 0)
        return -1;
    if (pruned)
        return db_finish(db, db_query(db, err, "db/store.sql#move_log", "lz", *row, run->log), err);
    int replaced = *row != 0;
    if ((replaced && delete_row(store, *row, err) < 0) || add_totals(store, run, row, err) < 0 ||
        add_calls(store, run, *row, err) < 0 || add_counters(store, run, *row, err) < 0)
        return -1;
    sqlite3_stmt *pend = db_query(db, err, "db/store.sql#make_pending", "l", *row);
    return db_finish(db, pend, err) < 0 ? -1 : replaced;
}

int store_delete_run(struct store *store, const char *run_id, struct error *err)
{
    int64_t row;
    bool pruned;
    if (find_run(store->db, run_id, &row, &pruned, err) < 0)
        return -1;
    return row && !pruned ? delete_row(store, row, err) : 0;
}
