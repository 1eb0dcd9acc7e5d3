/* Statements and transactions. */
#include "db/db.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/asset.h"
#include "base/memory.h"

int db_error(struct db *db, struct error *err)
{
    int code = sqlite3_errcode(db->handle) & 0xff;
    int cause = sqlite3_system_errno(db->handle);
    const char *message = sqlite3_errmsg(db->handle);
    if (code == SQLITE_BUSY)
        return error_set(err, "%s: %s by another program; try again", db->path, message);
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return error_set(err, "%s: %s: %s", db->path, message, strerror(cause));
    return error_set(err, "%s: %s", db->path, message);
}

char *db_sql(const char *name)
{
    size_t path_length = strcspn(name, "#");
    g_autofree char *path = g_strndup(name, path_length);
    const char *file = asset_get(path);
    if (!name[path_length])
        return g_strdup(file);

    g_autofree char *heading = g_strdup_printf("-- name: %s\n", name + path_length + 1);
    const char *start = strstr(file, heading);
    if (!start) {
        notice("this build lacks the statement %s", name);
        abort();
    }
    start += strlen(heading);
    const char *end = strstr(start, "-- name: ");
    return g_strndup(start, end ? (size_t)(end - start) : strlen(start));
}

sqlite3_stmt *db_statement(struct db *db, const char *name, struct error *err)
{
    sqlite3_stmt **kept = map_add(&db->statements, name, strlen(name), NULL);
    if (*kept) {
        sqlite3_reset(*kept);
        sqlite3_clear_bindings(*kept);
        return *kept;
    }
    g_autofree char *sql = db_sql(name);
    if (sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, kept, NULL) != SQLITE_OK)
        db_error(db, err);
    return *kept;
}

static int bind_value(sqlite3_stmt *statement, int place, char type, va_list *args)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, place, va_arg(*args, int));
    case 'l':
    case 'z': {
        int64_t value = va_arg(*args, int64_t);
        return value || type == 'l' ? sqlite3_bind_int64(statement, place, value) : SQLITE_OK;
    }
    case 'd': /* SQLite itself stores NaN as NULL */
        return sqlite3_bind_double(statement, place, va_arg(*args, double));
    case 's':
        return sqlite3_bind_text(statement, place, va_arg(*args, const char *), -1, SQLITE_STATIC);
    case 'b': {
        const void *bytes = va_arg(*args, const void *);
        return sqlite3_bind_blob64(statement, place, bytes, va_arg(*args, size_t), SQLITE_STATIC);
    }
    default:
        return SQLITE_MISUSE;
    }
}

sqlite3_stmt *db_query(struct db *db, struct error *err, const char *name, const char *types, ...)
{
    sqlite3_stmt *statement = db_statement(db, name, err);
    int code = SQLITE_OK;
    va_list args;
    va_start(args, types);
    for (int i = 0; statement && types[i] && code == SQLITE_OK; i++)
        code = bind_value(statement, i + 1, types[i], &args);
    va_end(args);
    if (code == SQLITE_OK)
        return statement;
    error_set(err, "cannot bind the values of %s: %s", name, sqlite3_errstr(code));
    return NULL;
}

int db_step(struct db *db, sqlite3_stmt *statement, struct error *err)
{
    if (!statement)
        return -1;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return 1;
    int result = code == SQLITE_DONE ? 0 : db_error(db, err);
    sqlite3_reset(statement);
    return result;
}

int db_finish(struct db *db, sqlite3_stmt *statement, struct error *err)
{
    int result;
    while ((result = db_step(db, statement, err)) > 0)
        continue;
    return result;
}

int db_integer(struct db *db, sqlite3_stmt *statement, int64_t *value, struct error *err)
{
    int found = db_step(db, statement, err);
    if (found > 0) {
        *value = sqlite3_column_int64(statement, 0);
        if (sqlite3_reset(statement) != SQLITE_OK)
            return db_error(db, err);
    }
    return found;
}

int db_insert(struct db *db, sqlite3_stmt *statement, int64_t *row, struct error *err)
{
    if (db_finish(db, statement, err) < 0)
        return -1;
    *row = sqlite3_last_insert_rowid(db->handle);
    return 0;
}

static int execute(struct db *db, const char *sql, struct error *err)
{
    return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : db_error(db, err);
}

int db_script(struct db *db, const char *name, struct error *err)
{
    g_autofree char *sql = db_sql(name);
    return execute(db, sql, err);
}

int db_execute(struct db *db, struct error *err, const char *name, ...)
{
    g_autofree char *pattern = db_sql(name);
    va_list values;
    va_start(values, name);
    char *sql = sqlite3_vmprintf(pattern, values);
    va_end(values);
    int result = sql ? execute(db, sql, err) : error_set(err, "out of memory");
    sqlite3_free(sql);
    return result;
}

double db_column_number(sqlite3_stmt *statement, int column)
{
    bool null = sqlite3_column_type(statement, column) == SQLITE_NULL;
    return null ? NAN : sqlite3_column_double(statement, column);
}

const char *db_column_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

int db_begin(struct db *db, struct error *err)
{
    return execute(db, sqlite3_db_readonly(db->handle, "main") ? "BEGIN" : "BEGIN IMMEDIATE", err);
}

static void reset_statements(struct db *db)
{
    for (size_t i = 0; i < db->statements.count; i++)
        sqlite3_reset(*(sqlite3_stmt **)map_value_at(&db->statements, i));
}

int db_commit(struct db *db, struct error *err)
{
    reset_statements(db);
    return execute(db, "COMMIT", err);
}

void db_rollback(struct db *db)
{
    reset_statements(db);
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
}
