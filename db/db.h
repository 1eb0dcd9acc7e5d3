/* A SQLite database with a versioned schema, and its statements.
 *
 * A schema is a folder of migrations, applied in the order of their names; `user_version` counts
 * those applied. Statements live in .sql files, each after a line "-- name: NAME", and are called
 * "db/store.sql#NAME". A file's path alone names the whole file. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/map.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

struct db {
    sqlite3 *handle;
    char *path;
    struct map statements;
};

enum db_mode {
    DB_READ,       /* nothing can be changed through it */
    DB_READ_AS_IS, /* the same, and an older schema is not migrated */
    DB_WRITE,      /* the file must exist */
    DB_CREATE
};

struct db_schema {
    const char *title;      /* "census database" */
    const char *migrations; /* "db/migrations/" */
    int application_id;
};

/* Opens the census, and migrates an older one. A newer or a foreign file is refused untouched. */
struct db *db_open(const char *path, enum db_mode mode, struct error *err);
struct db *db_open_schema(const char *path, enum db_mode mode, const struct db_schema *schema,
                          struct error *err);
/* Rolls back what is not committed. Takes NULL. */
void db_close(struct db *db);
/* Deletes the files that SQLite keeps beside a database, which nobody may have open. */
void db_remove_logs(const char *path);

/* The text of a named statement, for SQL that is put together. The caller frees it. */
char *db_sql(const char *name);

/* Prepared once and kept by `db`; comes reset, with nothing bound. */
sqlite3_stmt *db_statement(struct db *db, const char *name, struct error *err);

/* Gets a statement and binds ?1, ?2, ... by the letters of `types`:
 *     i  int        l  int64_t        z  int64_t, with 0 as NULL
 *     d  double, with NaN as NULL     s  a string or NULL, which must outlive the steps
 *     b  a pointer and a size_t, likewise */
sqlite3_stmt *db_query(struct db *db, struct error *err, const char *name, const char *types, ...);

/* 1 for a row, 0 at the end, -1 on failure or if `statement` is NULL. It resets the statement
 * unless there is a row: a caller that stops early calls sqlite3_reset(). */
int db_step(struct db *db, sqlite3_stmt *statement, struct error *err);
/* Steps to the end. Takes NULL, so: db_finish(db, db_query(db, err, ...), err). */
int db_finish(struct db *db, sqlite3_stmt *statement, struct error *err);
/* The first column of the first row. Returns 1, or 0 and leaves `value` if there is no row. */
int db_integer(struct db *db, sqlite3_stmt *statement, int64_t *value, struct error *err);
/* Runs an INSERT, and gives the id of the new row. */
int db_insert(struct db *db, sqlite3_stmt *statement, int64_t *row, struct error *err);
/* Runs several statements that take no values. */
int db_script(struct db *db, const char *name, struct error *err);
/* The same, after putting the values into the text as sqlite3_mprintf() does. */
int db_execute(struct db *db, struct error *err, const char *name, ...);

/* NaN for NULL. */
double db_column_number(sqlite3_stmt *statement, int column);
/* NULL for NULL; valid until the next step. */
const char *db_column_text(sqlite3_stmt *statement, int column);

/* Takes the write lock; with DB_READ, starts one unchanging view of the database. */
int db_begin(struct db *db, struct error *err);
int db_commit(struct db *db, struct error *err);
void db_rollback(struct db *db);

/* Fills `err` from SQLite's last failure, and returns -1. */
int db_error(struct db *db, struct error *err);
