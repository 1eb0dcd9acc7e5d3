#include "queries/choice.h"

#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "queries/totals.h"

/* Each condition takes the list of names, quoted; that of a field takes it twice. */
static const struct {
    const char *condition, *has_name;
} kinds[FILTER_KINDS] = {
    [FILTER_CLUSTER] = {" AND cluster IN (SELECT id FROM name WHERE text IN (%s))", "has_name"},
    [FILTER_PARTITION] = {" AND partition IN (SELECT id FROM name WHERE text IN (%s))", "has_name"},
    [FILTER_USER] = {" AND user IN (SELECT id FROM name WHERE text IN (%s))", "has_name"},
    [FILTER_PROJECT] = {" AND project IN (SELECT id FROM name WHERE text IN (%s))", "has_name"},
    [FILTER_APP] = {" AND executable IN (SELECT id FROM executable WHERE app IN (%s))", "has_app"},
    [FILTER_FIELD] = {" AND iif(project IN (SELECT project FROM project_field),"
                      " project IN (SELECT project FROM project_field WHERE field IN (%s)),"
                      " executable IN (SELECT id FROM executable WHERE field IN (%s)))",
                      "has_field"}};

static char *finish(sqlite3_str *sql)
{
    char *text = mem_strdup(sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return text;
}

static void add_names(sqlite3_str *sql, const struct filter *filter, enum filter_kind kind)
{
    const char *const *names = filter->names[kind];
    if (!names[0])
        return;
    sqlite3_str *quoted = sqlite3_str_new(NULL);
    for (size_t i = 0; names[i]; i++)
        sqlite3_str_appendf(quoted, "%s%Q", i ? ", " : "", names[i]);
    char *list = finish(quoted);
    sqlite3_str_appendf(sql, kinds[kind].condition, list, list);
    free(list);
}

/* A plus sign in front of the column keeps SQLite from using its index. */
static sqlite3_str *scope_of(const struct filter *filter, bool by_index)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    const char *started = by_index ? "started" : "+started";
    sqlite3_str_appendall(sql, "+started IS NOT NULL");
    if (filter->from)
        sqlite3_str_appendf(sql, " AND %s >= %lld", started, (sqlite3_int64)filter->from);
    if (filter->to)
        sqlite3_str_appendf(sql, " AND %s < %lld", started, (sqlite3_int64)filter->to);
    add_names(sql, filter, FILTER_CLUSTER);
    return sql;
}

/* What holds for runs and jobs alike. */
static sqlite3_str *common_condition(const struct filter *filter, bool by_index)
{
    sqlite3_str *sql = scope_of(filter, by_index);
    add_names(sql, filter, FILTER_PARTITION);
    add_names(sql, filter, FILTER_USER);
    add_names(sql, filter, FILTER_PROJECT);
    if (filter->min_seconds > 0)
        sqlite3_str_appendf(sql, " AND seconds >= %!.17g", filter->min_seconds);
    return sql;
}

static char *production_condition(const struct session *session)
{
    return mem_printf("(seconds >= %.17g AND executable IN production_executable)",
                      config_number(session->config, "query.production_seconds"));
}

static char *run_condition(const struct session *session, bool by_index)
{
    const struct filter *filter = &session->filter;
    sqlite3_str *sql = common_condition(filter, by_index);
    add_names(sql, filter, FILTER_APP);
    add_names(sql, filter, FILTER_FIELD);
    if (filter->min_ranks)
        sqlite3_str_appendf(sql, " AND ranks >= %lld", (sqlite3_int64)filter->min_ranks);
    if (filter->max_ranks)
        sqlite3_str_appendf(sql, " AND ranks <= %lld", (sqlite3_int64)filter->max_ranks);
    if (filter->complete)
        sqlite3_str_appendall(sql, " AND complete");
    if (filter->production) {
        char *production = production_condition(session);
        sqlite3_str_appendf(sql, " AND %s", production);
        free(production);
    }
    return finish(sql);
}

static char *job_condition(const struct filter *filter, bool by_index)
{
    sqlite3_str *sql = common_condition(filter, by_index);
    if (filter_needs_runs(filter))
        sqlite3_str_appendall(sql, " AND job_has_chosen_run(first_id)");
    if (filter->production)
        sqlite3_str_appendall(sql, " AND production");
    return finish(sql);
}

static int make_views(struct session *session, bool by_index, struct error *err)
{
    const struct filter *filter = &session->filter;
    char *scope = finish(scope_of(filter, by_index));
    char *jobs = job_condition(filter, by_index);
    session->run_condition = run_condition(session, by_index);
    int result = session_execute(session, err, "queries/choice.sql#views", scope, scope, scope,
                                 session->run_condition,
                                 config_number(session->config, "query.production_seconds"), jobs);
    free(scope);
    free(jobs);
    return result;
}

static double production_share(const struct session *session)
{
    return config_number(session->config, "query.production_share");
}

static int judge_executables(struct session *session, struct error *err)
{
    if (session->knows_production)
        return 0;
    session->knows_production = true;
    sqlite3_stmt *row = db_query(session->db, err, "queries/choice.sql#cuts_a_key", "zz",
                                 session->filter.from, session->filter.to);
    int64_t cuts = true;
    if (db_integer(session->db, row, &cuts, err) < 0)
        return -1;
    const char *totals = cuts ? "executable_totals" : "executable_totals_by_key";
    if (totals_provide(session, "queries/choice.sql", totals, err) < 0)
        return -1;
    return session_execute(session, err, "queries/choice.sql#production_executables", totals,
                           production_share(session));
}

static int judge_names(struct session *session, struct error *err)
{
    if (totals_provide(session, "queries/choice.sql", "name_totals", err) < 0)
        return -1;
    return session_execute(session, err, "queries/choice.sql#production_names",
                           production_share(session));
}

int choice_start(struct session *session, struct error *err)
{
    const struct filter *filter = &session->filter;
    int64_t narrow = false;
    if (filter->from || filter->to) {
        sqlite3_stmt *row = db_query(session->db, err, "queries/choice.sql#is_narrow", "ll",
                                     filter->from, filter->to ? filter->to : INT64_MAX);
        if (db_integer(session->db, row, &narrow, err) < 0)
            return -1;
    }
    if (make_views(session, narrow, err) < 0)
        return -1;
    return filter->production ? judge_executables(session, err) : 0;
}

static void mark_job(struct session *session, sqlite3_stmt *run)
{
    size_t job = (size_t)sqlite3_column_int64(run, 0);
    bool chosen = sqlite3_column_int(run, 3);
    if (!job || job >= session->job_mark_count) {
        session->unjoined_runs += chosen;
        return;
    }
    struct job_mark *mark = &session->job_marks[job];
    mark->runs++;
    mark->partial_runs += !sqlite3_column_int(run, 1);
    mark->production |= sqlite3_column_int(run, 2) != 0;
    mark->chosen |= chosen;
}

static int mark_jobs(struct session *session, struct error *err)
{
    struct db *db = session->db;
    char *production = production_condition(session);
    int result = session_execute(session, err, "queries/choice.sql#marked_runs", production,
                                 session->run_condition);
    free(production);
    int64_t last = 0;
    if (result < 0 ||
        db_integer(db, db_statement(db, "queries/choice.sql#last_job", err), &last, err) < 0)
        return -1;
    session->job_mark_count = (size_t)last + 1;
    session->job_marks = mem_alloc(session->job_mark_count, sizeof *session->job_marks);
    sqlite3_stmt *runs =
        db_query(db, err, "queries/choice.sql#marks", "i", filter_needs_runs(&session->filter));
    while ((result = db_step(db, runs, err)) > 0)
        mark_job(session, runs);
    return result;
}

int choice_prepare_jobs(struct session *session, bool judged, struct error *err)
{
    judged |= session->filter.production || filter_needs_runs(&session->filter);
    if (session->knows_jobs || !judged || !session->facts.has_job_records)
        return 0;
    session->knows_jobs = true;
    if (judge_executables(session, err) < 0 || judge_names(session, err) < 0)
        return -1;
    return mark_jobs(session, err);
}

static sqlite3_stmt *name_statement(struct db *db, const char *prefix, const char *name,
                                    struct error *err)
{
    char *whole_name = mem_printf("queries/choice.sql#%s%s", prefix, name);
    sqlite3_stmt *statement = db_statement(db, whole_name, err);
    free(whole_name);
    return statement;
}

/* Reads every run and job, so it is for names that are in doubt. */
static int suggest_name(struct session *session, enum filter_kind kind, const char *name,
                        struct error *err)
{
    sqlite3_stmt *names = name_statement(session->db, "names_of_", filter_kind_name(kind), err);
    struct suggestion suggestion = {.typed = name};
    bool found = false;
    int more;
    while ((more = db_step(session->db, names, err)) > 0) {
        found |= strcmp(db_column_text(names, 0), name) == 0;
        suggest_consider(&suggestion, db_column_text(names, 0));
    }
    if (!found)
        table_add_note(&session->remarks, "There is no %s '%s'%s", filter_kind_name(kind), name,
                       suggestion.hint[0] ? suggestion.hint : ".");
    return more;
}

static int check_name(struct session *session, enum filter_kind kind, const char *name,
                      struct error *err)
{
    sqlite3_stmt *row = name_statement(session->db, "", kinds[kind].has_name, err);
    int64_t known = false;
    if (row)
        sqlite3_bind_text(row, 1, name, -1, SQLITE_STATIC);
    if (db_integer(session->db, row, &known, err) < 0)
        return -1;
    return known && session->facts.has_runs ? 0 : suggest_name(session, kind, name, err);
}

int choice_check_names(struct session *session, struct error *err)
{
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++)
        for (const char *const *name = session->filter.names[kind]; *name; name++)
            if (check_name(session, kind, *name, err) < 0)
                return -1;
    return 0;
}
