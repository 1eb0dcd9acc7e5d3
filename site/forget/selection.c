#include "site/forget/selection.h"

#include <string.h>

#define SQL(name) "site/forget/selection.sql#" name

static const char *text_of(sqlite3_value *value)
{
    return (const char *)sqlite3_value_text(value);
}

/* is_covered(run_id, user, job_id, cluster, time) */
static void is_covered(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct removable data = {.run_id = text_of(values[0]),
                             .user = text_of(values[1]),
                             .job_id = text_of(values[2]),
                             .cluster = text_of(values[3]),
                             .time = sqlite3_value_int64(values[4])};
    sqlite3_result_int(context, removals_cover(sqlite3_user_data(context), &data));
}

static int read_totals(struct db *db, const char *statement, struct selected *selected,
                       struct error *err)
{
    sqlite3_stmt *row = db_statement(db, statement, err);
    if (db_step(db, row, err) < 0)
        return -1;
    *selected = (struct selected){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                  sqlite3_column_double(row, 2), sqlite3_column_int64(row, 3),
                                  sqlite3_column_int64(row, 4)};
    sqlite3_reset(row);
    return 0;
}

int selection_count(struct db *db, const struct removals *removals, struct selection *selection,
                    struct error *err)
{
    enum { ARGUMENTS = 5 };
    *selection = (struct selection){
        .run_ids = MAP_OF(bool), .users_with_runs = MAP_OF(bool), .job_ids = MAP_OF(bool)};
    if (sqlite3_create_function(db->handle, "is_covered", ARGUMENTS, SQLITE_UTF8, (void *)removals,
                                is_covered, NULL, NULL) != SQLITE_OK)
        return db_error(db, err);
    if (db_script(db, SQL("select"), err) < 0 ||
        read_totals(db, SQL("run_totals"), &selection->runs, err) < 0 ||
        read_totals(db, SQL("job_totals"), &selection->jobs, err) < 0)
        return -1;
    return read_totals(db, SQL("note_totals"), &selection->notes, err);
}

static void add_text(struct map *set, const char *text)
{
    map_add(set, text, strlen(text), NULL);
}

int selection_list(struct db *db, struct selection *selection, struct error *err)
{
    sqlite3_stmt *rows = db_statement(db, SQL("runs"), err);
    int result;
    while ((result = db_step(db, rows, err)) > 0) {
        add_text(&selection->run_ids, db_column_text(rows, 0));
        add_text(&selection->users_with_runs, db_column_text(rows, 1));
    }
    if (result < 0)
        return -1;
    rows = db_statement(db, SQL("jobs"), err);
    while ((result = db_step(db, rows, err)) > 0)
        add_text(&selection->job_ids, db_column_text(rows, 0));
    return result;
}

int selection_has_job(struct db *db, int64_t row, struct error *err)
{
    int64_t unused;
    return db_integer(db, db_query(db, err, SQL("has_job"), "l", row), &unused, err);
}

void selection_free(struct selection *selection)
{
    map_free(&selection->run_ids);
    map_free(&selection->users_with_runs);
    map_free(&selection->job_ids);
}
