#include "reports/advice/scan.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "reports/advice/track.h"

#define SQL(name) "reports/advice/scan.sql#" name

/* The columns of the statement "runs". The history needs only those before CORE_HOURS. */
enum {
    ROW,
    USER,
    EXECUTABLE,
    CLUSTER,
    PARTITION,
    STARTED,
    SECONDS,
    RANKS,
    NODES,
    FLAGS,
    OMP_THREADS,
    MPI_FRACTION,
    EFFICIENCY,
    PEAK_BYTES,
    CORE_HOURS,
    MPI_NS,
    COLLECTIVE_NS,
    P2P_NS,
    WAIT_NS,
    LOAD_BALANCE,
    SERIAL_FRACTION,
    THREAD_REQUIRED,
    THREAD_PROVIDED,
    MPI_THREADS,
    LOCAL_BYTES,
    REMOTE_BYTES,
    CPU_NS,
    RUN_ID,
    JOB_ID,
    JOB_CORES
};

static const double ns_per_second = 1e9;

struct program {
    char *app, *script;
    size_t app_number;
    bool identified;
};

/* Two files called a.out are two programs, but all builds that one pattern names are one. */
struct track_key {
    int64_t user, cluster, executable, app_number;
};

struct call_state {
    int64_t function_row;
    bool sizes_fetched;
};

struct scan {
    struct detail_source source; /* first, so that the scan can be found from it */
    struct db *db;
    const struct scan_request *request;
    struct error *err;
    bool failed;
    sqlite3_stmt *call_rows, *size_rows;
    const struct function **functions; /* by row */
    size_t function_count;
    struct map names, programs, apps, tracks;

    int64_t row;
    struct run run;
    bool calls_fetched;
    struct call_state *call_states;
};

static double column_seconds(sqlite3_stmt *row, int column)
{
    return db_column_number(row, column) / ns_per_second;
}

static int64_t column_or_unknown(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? -1 : sqlite3_column_int64(row, column);
}

/* A rule cannot hand on a failure, so the scan notes it and stops after the run. */
static bool next_row(struct scan *scan, sqlite3_stmt *rows)
{
    int found = scan->failed ? 0 : db_step(scan->db, rows, scan->err);
    scan->failed |= found < 0;
    return found > 0;
}

static void fetch_calls(struct detail_source *source)
{
    struct scan *scan = (struct scan *)source;
    if (scan->calls_fetched)
        return;
    scan->calls_fetched = true;
    sqlite3_stmt *rows = scan->call_rows;
    sqlite3_bind_int64(rows, 1, scan->row);
    while (next_row(scan, rows)) {
        int64_t function_row = sqlite3_column_int64(rows, 0);
        if ((size_t)function_row >= scan->function_count || !scan->functions[function_row])
            continue;
        scan->call_states[scan->run.call_count] = (struct call_state){function_row, false};
        scan->run.calls[scan->run.call_count++] =
            (struct run_call){.function = scan->functions[function_row],
                              .calls = sqlite3_column_int64(rows, 1),
                              .seconds = sqlite3_column_double(rows, 2) / ns_per_second,
                              .wait_seconds = column_seconds(rows, 3),
                              .messages = sqlite3_column_int64(rows, 4),
                              .block_bytes = sqlite3_column_int64(rows, 5)};
    }
}

static void fetch_sizes(struct detail_source *source, size_t index)
{
    struct scan *scan = (struct scan *)source;
    struct run_call *call = &scan->run.calls[index];
    struct call_state *state = &scan->call_states[index];
    if (state->sizes_fetched)
        return;
    state->sizes_fetched = true;
    sqlite3_stmt *rows = scan->size_rows;
    sqlite3_bind_int64(rows, 1, scan->row);
    sqlite3_bind_int64(rows, 2, state->function_row);
    while (next_row(scan, rows))
        *MEM_APPEND(call->sizes, call->size_count) =
            (struct run_size){.bin = (unsigned)sqlite3_column_int(rows, 0),
                              .comm_bin = (unsigned)sqlite3_column_int(rows, 1),
                              .messages = sqlite3_column_int64(rows, 2),
                              .seconds = db_column_number(rows, 3),
                              .wait_seconds = db_column_number(rows, 4)};
}

static void forget_detail(struct scan *scan)
{
    for (size_t i = 0; i < scan->run.call_count; i++)
        free(scan->run.calls[i].sizes);
    scan->run.call_count = 0;
    scan->calls_fetched = false;
}

static char *name_of(struct scan *scan, int64_t id)
{
    bool added;
    char **name = map_add(&scan->names, &id, sizeof id, &added);
    sqlite3_stmt *rows = added ? db_query(scan->db, scan->err, SQL("name"), "l", id) : NULL;
    while (added && next_row(scan, rows))
        *name = mem_strdup(db_column_text(rows, 0));
    return *name;
}

static const struct program *program_of(struct scan *scan, int64_t id)
{
    bool added;
    struct program *program = map_add(&scan->programs, &id, sizeof id, &added);
    sqlite3_stmt *rows = added ? db_query(scan->db, scan->err, SQL("executable"), "l", id) : NULL;
    while (added && next_row(scan, rows)) {
        program->app = mem_strdup(db_column_text(rows, 0));
        program->script = mem_strdup(db_column_text(rows, 1));
        program->identified = sqlite3_column_int(rows, 2);
        bool new_app;
        size_t *number = map_add(&scan->apps, program->app, strlen(program->app), &new_app);
        if (new_app)
            *number = scan->apps.count - 1;
        program->app_number = *number;
    }
    return program;
}

static void read_history_columns(struct scan *scan, sqlite3_stmt *row)
{
    struct run *run = &scan->run;
    scan->row = sqlite3_column_int64(row, ROW);
    run->partition = name_of(scan, sqlite3_column_int64(row, PARTITION));
    run->started = sqlite3_column_double(row, STARTED);
    run->seconds = sqlite3_column_double(row, SECONDS);
    run->ranks = sqlite3_column_int64(row, RANKS);
    run->nodes = sqlite3_column_int64(row, NODES);
    run->flags = (unsigned)sqlite3_column_int(row, FLAGS);
    run->omp_threads = column_or_unknown(row, OMP_THREADS);
    run->mpi_fraction = db_column_number(row, MPI_FRACTION);
    run->communication_efficiency = db_column_number(row, EFFICIENCY);
    run->peak_bytes = column_or_unknown(row, PEAK_BYTES);
}

static void read_other_columns(struct run *run, sqlite3_stmt *row)
{
    run->core_hours = db_column_number(row, CORE_HOURS);
    run->mpi_seconds = column_seconds(row, MPI_NS);
    run->collective_seconds = column_seconds(row, COLLECTIVE_NS);
    run->p2p_seconds = column_seconds(row, P2P_NS);
    run->wait_seconds = column_seconds(row, WAIT_NS);
    run->load_balance = db_column_number(row, LOAD_BALANCE);
    run->serial_fraction = db_column_number(row, SERIAL_FRACTION);
    run->thread_required = (enum thread_level)column_or_unknown(row, THREAD_REQUIRED);
    run->thread_provided = (enum thread_level)column_or_unknown(row, THREAD_PROVIDED);
    run->mpi_threads = sqlite3_column_int64(row, MPI_THREADS);
    run->local_bytes = column_or_unknown(row, LOCAL_BYTES);
    run->remote_bytes = column_or_unknown(row, REMOTE_BYTES);
    run->cpu_seconds = column_seconds(row, CPU_NS);
    snprintf(run->id, sizeof run->id, "%s", db_column_text(row, RUN_ID));
    run->job_id = (char *)db_column_text(row, JOB_ID);
}

static void visit(struct scan *scan, sqlite3_stmt *row, const struct program *program,
                  const struct track *track)
{
    struct scanned scanned = {.subject = {&scan->run, scan->request->limits, track,
                                          db_column_number(row, JOB_CORES), &scan->source},
                              .row = scan->row,
                              .user_row = sqlite3_column_int64(row, USER),
                              .app_number = program->app_number,
                              .identified = program->identified};
    read_other_columns(&scan->run, row);
    scan->run.user = name_of(scan, scanned.user_row);
    scan->run.app = program->app;
    scan->run.script = program->script;
    if (scan->run.user && scan->run.app)
        scan->request->visit(scan->request->context, &scanned);
    forget_detail(scan);
}

static void scan_row(struct scan *scan, sqlite3_stmt *row)
{
    int64_t executable = sqlite3_column_int64(row, EXECUTABLE);
    const struct program *program = program_of(scan, executable);
    struct track_key key = {sqlite3_column_int64(row, USER), sqlite3_column_int64(row, CLUSTER),
                            program->identified ? 0 : executable, (int64_t)program->app_number};
    struct track *track = map_add(&scan->tracks, &key, sizeof key, NULL);
    read_history_columns(scan, row);
    if (scan->run.started >= (double)scan->request->from)
        visit(scan, row, program, track);
    track_add(track, &scan->run, scan->request->limits);
}

static void start_scan(struct scan *scan)
{
    sqlite3_stmt *rows = db_statement(scan->db, SQL("functions"), scan->err);
    while (next_row(scan, rows)) {
        while ((int64_t)scan->function_count < sqlite3_column_int64(rows, 0))
            *MEM_APPEND(scan->functions, scan->function_count) = NULL;
        *MEM_APPEND(scan->functions, scan->function_count) = function_find(db_column_text(rows, 1));
    }
    scan->run.complete = true;
    scan->run.calls = mem_alloc(scan->function_count + 1, sizeof *scan->run.calls);
    scan->call_states = mem_alloc(scan->function_count + 1, sizeof *scan->call_states);
    scan->call_rows = db_statement(scan->db, SQL("calls"), scan->err);
    scan->size_rows = db_statement(scan->db, "db/run.sql#sizes", scan->err);
    scan->failed |= !scan->call_rows || !scan->size_rows;
}

static void free_scan(struct scan *scan)
{
    for (size_t i = 0; i < scan->programs.count; i++) {
        struct program *program = map_value_at(&scan->programs, i);
        free(program->app);
        free(program->script);
    }
    for (size_t i = 0; i < scan->tracks.count; i++)
        track_free(map_value_at(&scan->tracks, i));
    map_free_strings(&scan->names);
    map_free(&scan->programs);
    map_free(&scan->apps);
    map_free(&scan->tracks);
    free(scan->functions);
    free(scan->run.calls);
    free(scan->call_states);
}

int advice_scan(struct db *db, const struct scan_request *request, struct error *err)
{
    struct scan scan = {.source = {fetch_calls, fetch_sizes},
                        .db = db,
                        .request = request,
                        .err = err,
                        .names = MAP_OF(char *),
                        .programs = MAP_OF(struct program),
                        .apps = MAP_OF(size_t),
                        .tracks = MAP_OF(struct track)};
    start_scan(&scan);
    int64_t earliest = (int64_t)fmax((double)request->from - request->limits->history, 0);
    sqlite3_stmt *rows = db_query(db, err, SQL("runs"), "lllz", earliest, request->from,
                                  request->to, request->user_row);
    struct progress progress = progress_start("Reading runs", 0);
    for (int64_t done = 0; next_row(&scan, rows); done++) {
        scan_row(&scan, rows);
        progress_update(&progress, done);
    }
    progress_end(&progress);
    free_scan(&scan);
    return scan.failed ? -1 : 0;
}

struct one_run {
    int64_t row;
    const struct run *run;
    struct advice *advice;
};

static void judge_if_wanted(void *context, const struct scanned *scanned)
{
    const struct one_run *wanted = context;
    struct subject subject = scanned->subject;
    subject.run = wanted->run;
    subject.source = NULL;
    if (scanned->row == wanted->row)
        advice_judge(&subject, wanted->advice);
}

int advice_judge_stored(struct db *db, int64_t row, const struct run *run,
                        const struct advice_limits *limits, struct advice *advice,
                        struct error *err)
{
    advice->count = 0;
    sqlite3_stmt *place = db_query(db, err, SQL("place"), "l", row);
    int found = db_step(db, place, err);
    if (found <= 0)
        return found;
    struct one_run wanted = {row, run, advice};
    struct scan_request request = {.limits = limits,
                                   .from = sqlite3_column_int64(place, 1),
                                   .to = sqlite3_column_int64(place, 1) + 1,
                                   .user_row = sqlite3_column_int64(place, 0),
                                   .visit = judge_if_wanted,
                                   .context = &wanted};
    sqlite3_reset(place);
    return advice_scan(db, &request, err);
}
