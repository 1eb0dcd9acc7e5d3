#include "queries/session.h"

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "db/rollup_features.h"
#include "db/run.h"
#include "queries/choice.h"
#include "queries/sql.h"
#include "queries/totals.h"

int session_execute(struct session *session, struct error *err, const char *name, ...)
{
    char *pattern = db_sql(name);
    va_list values;
    va_start(values, name);
    char *sql = sqlite3_vmprintf(pattern, values);
    va_end(values);
    free(pattern);
    if (!sql)
        return error_set(err, "out of memory");
    int code = sqlite3_exec(session->db->handle, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return code == SQLITE_OK ? 0 : db_error(session->db, err);
}

void session_forget_samples(struct session *session)
{
    samples_free(&session->samples);
    free(session->samples_source);
    session->samples_source = NULL;
}

static void forget_groups(struct session *session)
{
    session_forget_samples(session);
    groups_free(&session->groups);
    free(session->members);
    session->members = NULL;
    session->member_count = 0;
}

int session_group(struct session *session, const struct grouping *grouping, struct error *err)
{
    if (session->groups.grouping == grouping)
        return 0;
    forget_groups(session);
    const char *run_key = grouping->run_key ? grouping->run_key : "NULL";
    bool digested = session->has_digest && strcmp(run_key, "ranks") != 0;
    if (session_execute(session, err, "queries/session.sql#group", run_key, run_key,
                        digested ? "run_digest" : "run_terms",
                        grouping->job_key ? grouping->job_key : "NULL",
                        grouping->job_key != NULL) < 0)
        return -1;
    return groups_start(&session->groups, session->db, grouping, err);
}

/* What this build knows of MPI, as tables. */
static int add_catalogue(struct db *db, struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < feature_count && result == 0; i++) {
        sqlite3_stmt *add =
            db_query(db, err, "queries/session.sql#add_feature", "is", 1 << i, features[i].name);
        result = db_finish(db, add, err);
    }
    for (size_t i = 0; i < function_count && result == 0; i++) {
        sqlite3_stmt *add = db_query(db, err, "queries/session.sql#add_to_catalogue", "ss",
                                     functions[i].plain, function_class_name(functions[i].class));
        result = db_finish(db, add, err);
    }
    return result;
}

static int find_facts(struct session *session, struct error *err)
{
    sqlite3_stmt *row = db_query(session->db, err, "queries/session.sql#facts", "i", RUN_SYNTHETIC);
    if (db_step(session->db, row, err) < 0)
        return -1;
    session->facts = (struct session_facts){.has_runs = sqlite3_column_int(row, 0),
                                            .has_job_records = sqlite3_column_int(row, 1),
                                            .synthetic = sqlite3_column_int(row, 2)};
    sqlite3_reset(row);
    return 0;
}

static int start(struct session *session, struct error *err)
{
    struct db *db = session->db;
    if (db_script(db, "queries/session.sql#start", err) < 0 || db_begin(db, err) < 0 ||
        sql_add_exact_sum(db, err) < 0 || session_add_functions(session, err) < 0 ||
        add_catalogue(db, err) < 0 || choice_start(session, err) < 0 ||
        db_script(db, "queries/session.sql#measures", err) < 0 || find_facts(session, err) < 0)
        return -1;
    return choice_check_names(session, err);
}

struct session *session_open(const struct config *config, const struct filter *filter,
                             struct error *err)
{
    struct session *session = mem_alloc(1, sizeof *session);
    session->config = config;
    session->filter = *filter;
    session->kept = MAP_OF(struct kept_totals);
    session->db = db_open(config_text(config, "site.db"), DB_READ, err);
    if (session->db && start(session, err) == 0)
        return session;
    session_close(session);
    return NULL;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    forget_groups(session);
    db_close(session->db);
    table_free(&session->remarks);
    map_free(&session->kept);
    free(session->run_condition);
    free(session->job_marks);
    free(session);
}

int session_expect_many(struct session *session, struct error *err)
{
    forget_groups(session);
    session->has_digest = totals_provide(session, "queries/session.sql", "run_digest", err) == 0;
    return session->has_digest ? 0 : -1;
}

struct db *session_db(struct session *session)
{
    return session->db;
}

struct session_facts session_facts(const struct session *session)
{
    return session->facts;
}
