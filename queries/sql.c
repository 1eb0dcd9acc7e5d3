#include "queries/sql.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

const char synthetic_note[] = "This rests on synthetic data, not on a real machine's.";

/* Pragmas that only describe the database, even when they are given a value. */
static bool is_describing_pragma(const char *name, const char *value)
{
    static const char *const with_value[] = {
        "table_info",       "table_xinfo",       "table_list",      "index_list",  "index_info",
        "foreign_key_list", "foreign_key_check", "integrity_check", "quick_check", "index_xinfo"};
    static const char *const without_value[] = {"user_version", "application_id", "page_count",
                                                "page_size", "freelist_count"};
    for (size_t i = 0; i < COUNT_OF(with_value); i++)
        if (strcasecmp(name, with_value[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(without_value) && !value; i++)
        if (strcasecmp(name, without_value[i]) == 0)
            return true;
    return false;
}

static int allow_reading(void *unused, int action, const char *first, const char *second,
                         const char *database, const char *view)
{
    (void)unused, (void)database, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_FUNCTION: /* these two take a file's name and a pointer */
        return strcmp(second, "load_extension") == 0 || strcmp(second, "fts3_tokenizer") == 0
                   ? SQLITE_DENY
                   : SQLITE_OK;
    case SQLITE_PRAGMA:
        return is_describing_pragma(first, second) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_UPDATE: /* a table-valued function asks this when it first declares its columns */
        return strcmp(first, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

static int refuse_writing(struct error *err)
{
    return error_set(err, "the database is read-only here: only a statement that reads is allowed");
}

static int explain_failure(struct db *db, struct error *err)
{
    const char *message = sqlite3_errmsg(db->handle);
    if (sqlite3_errcode(db->handle) == SQLITE_AUTH || strstr(message, "because it is a view"))
        return refuse_writing(err);
    if (sqlite3_errcode(db->handle) != SQLITE_ERROR)
        return db_error(db, err);
    bool lost = string_starts_with(message, "no such table");
    return error_set(err, "%s%s", message, lost ? "; the views are runs, calls, sizes, jobs" : "");
}

/* Whether anything but comments and semicolons follows. */
static bool has_statement(struct db *db, const char *text)
{
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(db->handle, text, -1, &statement, NULL);
    bool found = code != SQLITE_OK || statement;
    sqlite3_finalize(statement);
    return found;
}

static int check_reading(struct db *db, sqlite3_stmt *statement, const char *rest,
                         struct error *err)
{
    if (!statement)
        return error_usage(err, "there is no SQL statement to run");
    if (!sqlite3_column_count(statement) || !sqlite3_stmt_readonly(statement))
        return refuse_writing(err);
    return has_statement(db, rest) ? error_usage(err, "give one SQL statement at a time") : 0;
}

sqlite3_stmt *sql_prepare_reading(struct db *db, const char *text, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    const char *rest = "";
    sqlite3_set_authorizer(db->handle, allow_reading, NULL);
    int result = sqlite3_prepare_v2(db->handle, text, -1, &statement, &rest) == SQLITE_OK
                     ? check_reading(db, statement, rest, err)
                     : explain_failure(db, err);
    sqlite3_set_authorizer(db->handle, NULL, NULL);
    if (result == 0)
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

static bool has_last_words(const char *column, const char *words)
{
    if (!string_ends_with(column, words))
        return false;
    size_t before = strlen(column) - strlen(words);
    return before == 0 || column[before - 1] == '_';
}

static enum column_unit unit_of(const char *column)
{
    static const struct {
        enum column_unit unit;
        const char *endings[12];
    } units[] = {{UNIT_FRACTION,
                  {"share", "fraction", "cdf", "ccdf", "coverage", "efficiency", "load_balance"}},
                 {UNIT_NUMBER, {"core_hours", "ratio", "total", "per_rank", "per_rank_second"}},
                 {UNIT_COUNT,
                  {"jobs", "runs", "users", "projects", "apps", "calls", "messages", "ranks",
                   "nodes", "low", "high"}},
                 {UNIT_BYTES, {"bytes", "bytes_sent", "bytes_received"}},
                 {UNIT_SECONDS, {"seconds"}}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (const char *const *ending = units[i].endings; *ending; ending++)
            if (has_last_words(column, *ending))
                return units[i].unit;
    bool is_time = strcmp(column, "submitted") == 0 || strcmp(column, "started") == 0 ||
                   strcmp(column, "ended") == 0;
    return is_time ? UNIT_TIME : UNIT_PLAIN;
}

static void add_blob(struct table *table, sqlite3_value *value)
{
    const unsigned char *bytes = sqlite3_value_blob(value);
    struct text digits = {0};
    for (int i = 0; i < sqlite3_value_bytes(value); i++)
        text_printf(&digits, "%02x", bytes[i]);
    table_add_text(table, text_get(&digits));
    text_free(&digits);
}

void sql_add_cell(struct table *table, sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        table_add_integer(table, sqlite3_value_int64(value));
        break;
    case SQLITE_FLOAT:
        table_add_real(table, sqlite3_value_double(value));
        break;
    case SQLITE_BLOB:
        add_blob(table, value);
        break;
    default:
        table_add_text(table, (const char *)sqlite3_value_text(value));
    }
}

static void add_columns(struct table *table, sqlite3_stmt *statement, bool with_units)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        table_add_column(table, name, with_units ? unit_of(name) : UNIT_PLAIN);
    }
}

/* Returns 1, or 0 at the end. */
static int add_next_row(struct db *db, sqlite3_stmt *statement, struct table *table,
                        struct error *err)
{
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW)
        return code == SQLITE_DONE ? 0 : explain_failure(db, err);
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        sql_add_cell(table, sqlite3_column_value(statement, i));
    return 1;
}

static int add_rows(struct db *db, sqlite3_stmt *statement, struct table *table, struct error *err)
{
    int more;
    while ((more = add_next_row(db, statement, table, err)) > 0)
        continue;
    return more;
}

int sql_fill_table(struct db *db, sqlite3_stmt *statement, struct table *table, struct error *err)
{
    add_columns(table, statement, true);
    return add_rows(db, statement, table, err);
}

/* The table lends its columns, and holds one row at a time. */
static int stream_rows(struct db *db, sqlite3_stmt *statement, struct table *table,
                       enum table_format format, struct error *err)
{
    struct text out = {0};
    size_t rows = 0;
    int more = 0;
    table_render_head(&out, table, format);
    while (!ferror(stdout) && (more = add_next_row(db, statement, table, err)) > 0) {
        table_render_row(&out, table, table->cells, rows++, format);
        table_truncate(table, 0);
        table_flush(&out);
    }
    if (more == 0)
        table_render_end(&out, rows, format);
    if (more == 0 || rows)
        fputs(text_get(&out), stdout);
    text_free(&out);
    return more < 0 ? -1 : 0;
}

int sql_print(struct db *db, const char *text, enum table_format format, struct error *err)
{
    int64_t synthetic = 0;
    if (sql_add_exact_sum(db, err) < 0 ||
        db_integer(db, db_statement(db, "queries/sql.sql#synthetic", err), &synthetic, err) < 0)
        return -1;
    sqlite3_stmt *statement = sql_prepare_reading(db, text, err);
    if (!statement)
        return -1;
    struct table table = {0};
    add_columns(&table, statement, false);
    int result = format == TABLE_TEXT ? add_rows(db, statement, &table, err)
                                      : stream_rows(db, statement, &table, format, err);
    if (result == 0 && format == TABLE_TEXT)
        table_print(&table, format);
    if (result == 0 && synthetic)
        notice("%s", synthetic_note);
    table_free(&table);
    sqlite3_finalize(statement);
    return result;
}
