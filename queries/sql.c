#include "queries/sql.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const char synthetic_note[] = "This rests on synthetic data, not on a real machine's.";

/* Pragmas that only describe the database, even when they are given a value. */
static bool is_describing_pragma(const char *name, const char *value)
{
    static const char *const with_value[] = {
        "table_info",       "table_xinfo",       "table_list",      "index_list",  "index_info",
        "foreign_key_list", "foreign_key_check", "integrity_check", "quick_check", "index_xinfo"};
    static const char *const without_value[] = {"user_version", "application_id", "page_count",
                                                "page_size", "freelist_count"};
    for (size_t i = 0; i < G_N_ELEMENTS(with_value); i++)
        if (strcasecmp(name, with_value[i]) == 0)
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(without_value) && !value; i++)
        if (strcasecmp(name, without_value[i]) == 0)
            return true;
    return false;
}

static void note_read(struct sql_reads *reads, const char *table)
{
    reads->jobs |= table && strcasecmp(table, "jobs") == 0;
    reads->detail |= table && (strcasecmp(table, "calls") == 0 || strcasecmp(table, "sizes") == 0);
}

static int allow_reading(void *reads, int action, const char *first, const char *second,
                         const char *database, const char *view)
{
    (void)database;
    note_read(reads, action == SQLITE_READ ? first : NULL);
    note_read(reads, view);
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
    bool lost = g_str_has_prefix(message, "no such table");
    return error_set(err, "%s%s", message, lost ? "; the views are runs, calls, sizes, jobs" : "");
}

/* Whether anything but comments and semicolons follows. */
static bool has_statement(struct db *db, const char *text)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    int code = sqlite3_prepare_v2(db->handle, text, -1, &statement, NULL);
    return code != SQLITE_OK || statement;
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

sqlite3_stmt *sql_prepare_reading(struct db *db, const char *text, struct sql_reads *reads,
                                  struct error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    const char *rest = "";
    sqlite3_set_authorizer(db->handle, allow_reading, reads);
    int result = sqlite3_prepare_v2(db->handle, text, -1, &statement, &rest) == SQLITE_OK
                     ? check_reading(db, statement, rest, err)
                     : explain_failure(db, err);
    sqlite3_set_authorizer(db->handle, NULL, NULL);
    if (result == 0)
        return g_steal_pointer(&statement);
    return NULL;
}

int sql_find_column(sqlite3_stmt *statement, const char *name, struct error *err)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        if (strcmp(sqlite3_column_name(statement, i), name) == 0)
            return i;
    return error_set(err, "the statement has no column '%s'", name);
}

static void add_blob(struct table *table, sqlite3_value *value)
{
    const unsigned char *bytes = sqlite3_value_blob(value);
    g_autoptr(GString) digits = g_string_new(NULL);
    for (int i = 0; i < sqlite3_value_bytes(value); i++)
        g_string_append_printf(digits, "%02x", bytes[i]);
    table_add_text(table, digits->str);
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

static void add_columns(struct table *table, sqlite3_stmt *statement)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        table_add_column(table, sqlite3_column_name(statement, i), UNIT_PLAIN);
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
    add_columns(table, statement);
    return add_rows(db, statement, table, err);
}

/* The table lends its columns, and holds one row at a time. */
static int stream_rows(struct db *db, sqlite3_stmt *statement, struct table *table,
                       enum table_format format, struct error *err)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t rows = 0;
    int more = 0;
    table_render_head(out, table, format);
    while (!ferror(stdout) && (more = add_next_row(db, statement, table, err)) > 0) {
        table_render_row(out, table, table->cells, rows++, format);
        table_truncate(table, 0);
        table_flush(out);
    }
    if (more == 0)
        table_render_end(out, rows, format);
    if (more == 0 || rows)
        fputs(out->str, stdout);
    return more < 0 ? -1 : 0;
}

int sql_print(struct db *db, const char *text, enum table_format format, struct error *err)
{
    int64_t synthetic = 0;
    if (sql_add_exact_sum(db, err) < 0 ||
        db_integer(db, db_statement(db, "queries/sql.sql#synthetic", err), &synthetic, err) < 0)
        return -1;
    g_autoptr(sqlite3_stmt) statement = sql_prepare_reading(db, text, &(struct sql_reads){0}, err);
    if (!statement)
        return -1;
    AUTO_TABLE table = {0};
    add_columns(&table, statement);
    int result = format == TABLE_TEXT ? add_rows(db, statement, &table, err)
                                      : stream_rows(db, statement, &table, format, err);
    if (result == 0 && format == TABLE_TEXT)
        table_print(&table, format);
    if (result == 0 && synthetic)
        notice("%s", synthetic_note);
    return result;
}
