#include "queries/answer.h"

#include <math.h>
#include <string.h>

#include "base/asset.h"
#include "base/format.h"
#include "base/memory.h"
#include "db/run.h"
#include "queries/choice.h"
#include "queries/distribution.h"
#include "queries/sql.h"
#include "queries/totals.h"

struct answering {
    struct session *session;
    const struct request *request;
    char *file;
    bool reads_jobs, judges_jobs;
    int64_t pruned_runs;
};

/* NULL if the question's file has no such statement. */
static char *find_statement(const struct answering *answering, const char *name)
{
    char *heading = mem_printf("-- name: %s\n", name);
    char *whole_name = mem_printf("%s#%s", answering->file, name);
    char *sql = strstr(asset_get(answering->file), heading) ? db_sql(whole_name) : NULL;
    free(heading);
    free(whole_name);
    return sql;
}

/* A distribution reads the runs or the jobs themselves, and none of what the other views share. */
static char *compose(const struct answering *answering, const char *name)
{
    bool alone = answering->request->view->shape == SHAPE_DISTRIBUTION;
    bool by_size = answering->request->options.min_size || answering->request->options.max_size;
    char *shared = alone ? NULL : find_statement(answering, "shared");
    char *source = find_statement(answering, by_size ? "sizes" : "calls");
    char *own = find_statement(answering, name);
    char *sql = own ? mem_printf("%s%s%s", source ? source : "", shared ? shared : "", own) : NULL;
    free(source);
    free(shared);
    free(own);
    return sql;
}

static bool has_jobs(const struct answering *answering)
{
    return answering->reads_jobs && answering->session->facts.has_job_records &&
           answering->request->grouping->job_key;
}

/* The view's own statement VIEW_NAME if the file has it, and otherwise NAME. */
static char *own_name(const struct answering *answering, const char *name)
{
    char *own = mem_printf("%s_%s", answering->request->view->name, name);
    char *sql = find_statement(answering, own);
    if (!sql) {
        free(own);
        own = mem_strdup(name);
    }
    free(sql);
    return own;
}

static int provide_totals(const struct answering *answering, const char *name, struct error *err)
{
    char *statement = own_name(answering, name);
    char *source = mem_printf("%s#%s", answering->file, statement);
    int result = totals_provide_as(answering->session, source, name, err);
    free(source);
    free(statement);
    return result;
}

static int provide_jobs(struct answering *answering, const char *sql, struct error *err)
{
    bool has_totals = strstr(sql, "job_totals");
    char *name = own_name(answering, "job_totals");
    char *totals = has_totals ? find_statement(answering, name) : NULL;
    const char *reader = totals ? totals : sql;
    answering->reads_jobs = strstr(reader, "chosen_job") || strstr(reader, "grouped_job");
    answering->judges_jobs = answering->request->population == POPULATION_PRODUCTION ||
                             (totals && strstr(totals, "production"));
    free(totals);
    free(name);
    if (has_jobs(answering) &&
        choice_prepare_jobs(answering->session, answering->judges_jobs, err) < 0)
        return -1;
    return has_totals ? provide_totals(answering, "job_totals", err) : 0;
}

/* Provides the tables that the statement mentions. */
static int provide(struct answering *answering, const char *sql, struct error *err)
{
    struct session *session = answering->session;
    if (provide_jobs(answering, sql, err) < 0 ||
        (strstr(sql, "run_totals") && provide_totals(answering, "run_totals", err) < 0))
        return -1;
    for (enum rollup_part part = 0; part < PART_COUNT; part++) {
        if (!strstr(sql, totals_detail_name(part)))
            continue;
        answering->pruned_runs = totals_provide_detail(session, part, err);
        if (answering->pruned_runs < 0)
            return -1;
    }
    return 0;
}

static void bind_parameters(const struct answering *answering, sqlite3_stmt *statement)
{
    const struct request *request = answering->request;
    const struct query_options *options = &request->options;
    const struct {
        const char *name, *value;
    } texts[] = {{":class", request->question->class},
                 {":view", request->view->name},
                 {":by", options->by},
                 {":weight", request->weight},
                 {":order", options->order},
                 {":function", options->function}};
    const struct {
        const char *name;
        int64_t value;
    } integers[] = {{":ordered", request->grouping->ordered},
                    {":has_jobs", has_jobs(answering)},
                    {":judged", answering->session->knows_jobs},
                    {":only_profiled", request->population == POPULATION_PROFILED},
                    {":only_production", request->population == POPULATION_PRODUCTION},
                    {":unjoined_runs", answering->session->unjoined_runs},
                    {":pruned_flag", RUN_PRUNED},
                    {":preserved_kind", KIND_PRESERVED},
                    {":first_bin", request->first_bin},
                    {":last_bin", request->last_bin}};
    /* A name that the statement lacks has the place 0, where binding does nothing. */
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, texts[i].name),
                          texts[i].value, -1, SQLITE_STATIC);
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, integers[i].name),
                           integers[i].value);
    sqlite3_bind_double(statement, sqlite3_bind_parameter_index(statement, ":faster"),
                        request->faster);
}

static sqlite3_stmt *prepare(const struct answering *answering, const char *sql, struct error *err)
{
    struct db *db = answering->session->db;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL) == SQLITE_OK)
        bind_parameters(answering, statement);
    else
        db_error(db, err);
    return statement;
}

/* The session keeps the last samples, since the same are often asked for under another weight. */
static const struct samples *read_samples(const struct answering *answering, sqlite3_stmt *rows,
                                          struct groups *groups, struct error *err)
{
    struct session *session = answering->session;
    const char *function = answering->request->options.function;
    char *bound = sqlite3_expanded_sql(rows);
    char *source = mem_printf("%s %s", bound, function ? function : "");
    sqlite3_free(bound);
    if (session->samples_source && strcmp(source, session->samples_source) == 0) {
        free(source);
        return &session->samples;
    }
    session_forget_samples(session);
    if (samples_read(&session->samples, session->db, rows, groups, err) < 0) {
        free(source);
        return NULL;
    }
    session->samples_source = source;
    return &session->samples;
}

/* A share that is the whole but for the order of adding must not read as "over 99.9%". */
static void round_whole_shares(struct table *table)
{
    static const double ROUNDING = 1e-12;
    for (size_t at = 0; at < table->cell_count; at++) {
        struct cell *cell = &table->cells[at];
        if (cell->type == CELL_REAL && fabs(cell->real - 1) < ROUNDING)
            cell->real = 1;
    }
}

static int fill_plain(const struct answering *answering, sqlite3_stmt *rows, struct table *table,
                      struct error *err)
{
    if (sql_fill_table(answering->session->db, rows, table, err) < 0)
        return -1;
    const char *group = answering->request->group_column;
    if (group && answering->request->options.by)
        table_rename_column(table, group, NULL); /* no two columns may have one name */
    table_rename_column(table, "label", group);
    round_whole_shares(table);
    table->sideways = answering->request->view->sideways;
    return 0;
}

static int fill(const struct answering *answering, sqlite3_stmt *rows, struct table *table,
                struct error *err)
{
    struct session *session = answering->session;
    const struct request *request = answering->request;
    enum shape shape = request->view->shape;
    if (shape == SHAPE_TABLE)
        return fill_plain(answering, rows, table, err);
    if (shape == SHAPE_SIZE_DISTRIBUTION)
        return distribution_of_sizes(table, request, session->db, rows, err);
    struct groups *groups = shape == SHAPE_DISTRIBUTION ? &session->groups : NULL;
    const struct samples *samples = read_samples(answering, rows, groups, err);
    if (!samples)
        return -1;
    const char *noun = answering->reads_jobs ? "job" : "run";
    if (groups)
        distribution_of_groups(table, request, samples, groups, noun);
    else if (shape == SHAPE_JOB_DISTRIBUTION)
        distribution_of_jobs(table, request, samples, noun);
    else
        distribution_compare_jobs(table, request, samples);
    return 0;
}

static int add_own_notes(const struct answering *answering, struct table *table, struct error *err)
{
    char *name = own_name(answering, "notes");
    char *sql = compose(answering, name);
    free(name);
    if (!sql)
        return 0;
    sqlite3_stmt *rows = prepare(answering, sql, err);
    int more;
    while ((more = db_step(answering->session->db, rows, err)) > 0)
        if (db_column_text(rows, 0))
            table_add_note(table, "%s", db_column_text(rows, 0));
    sqlite3_finalize(rows);
    free(sql);
    return more;
}

static void note_pruned(struct table *table, int64_t runs)
{
    if (runs)
        table_add_note(table,
                       "This is incomplete: it needs the calls and sizes of %s %s been pruned. "
                       "Their sums remain for whole months, by cluster, application, user and "
                       "project.",
                       format_count((double)runs).text,
                       runs == 1 ? "run that has" : "runs that have");
}

void answer_note_production(struct table *table, const struct session *session, bool of_jobs)
{
    table_add_note(
        table,
        "Production leaves out runs shorter than %s, and executables with under %g%% of the "
        "core-hours.%s",
        format_seconds(config_number(session->config, "query.production_seconds")).text,
        100 * config_number(session->config, "query.production_share"),
        of_jobs ? " A job with no run is judged by its length and by its step or job name." : "");
}

static int add_notes(const struct answering *answering, struct table *table, struct error *err)
{
    const struct session *session = answering->session;
    const struct question *question = answering->request->question;
    bool of_runs = answering->request->view->shape == SHAPE_DISTRIBUTION;
    bool has_records = session->facts.has_job_records;
    if (!has_records && (question->of_jobs || answering->reads_jobs))
        table_add_note(table, "There are no job records, so %s. 'mpicensus jobs sync' loads them.",
                       answering->reads_jobs ? "coverage is unknown"
                                             : "coverage is unknown, and these are runs, not jobs");
    if (has_jobs(answering) && filter_needs_runs(&session->filter) && table_rows(table))
        table_add_note(table, "This filter chooses a job only if one of its runs passes, so every "
                              "chosen job is profiled, and coverage says nothing here.");
    note_pruned(table, answering->pruned_runs);
    if ((table_rows(table) || question->of_jobs || of_runs) &&
        add_own_notes(answering, table, err) < 0)
        return -1;
    if (session->filter.production || (answering->judges_jobs && has_records))
        answer_note_production(table, session, has_jobs(answering));
    return 0;
}

/* Without job records, runs stand in for the profiled jobs. */
static const char *statement_name(const struct session *session, const struct request *request)
{
    bool wants_others = request->options.population && request->population != POPULATION_PROFILED;
    if (request->view->shape == SHAPE_JOB_DISTRIBUTION && !session->facts.has_job_records &&
        !wants_others)
        return "runs";
    return request->view->statement ? request->view->statement : request->view->name;
}

int answer_request(struct session *session, const struct request *request, struct table *table,
                   struct error *err)
{
    if (session_group(session, request->grouping, err) < 0 ||
        request_choose_functions(session, request->options.function, err) < 0)
        return -1;
    struct answering answering = {
        .session = session,
        .request = request,
        .file = mem_printf("queries/questions/%s.sql", request->question->file)};
    char *sql = compose(&answering, statement_name(session, request));
    sqlite3_stmt *rows = provide(&answering, sql, err) < 0 ? NULL : prepare(&answering, sql, err);
    int result = rows ? fill(&answering, rows, table, err) : -1;
    sqlite3_finalize(rows);
    if (result == 0)
        result = add_notes(&answering, table, err);
    session->read_jobs = answering.reads_jobs;
    free(sql);
    free(answering.file);
    return result;
}
