/* SQL that people write: it can read the census, and can change nothing anywhere. */
#pragma once

#include "db/db.h"
#include "queries/table.h"

/* Replaces sum() with one that is exact up to 2^63, and gives a real number beyond that where
 * SQLite's own would fail. */
int sql_add_exact_sum(struct db *db, struct error *err);
/* Adds that, and the functions of queries/sql_functions.c. */
int sql_add_query_functions(struct db *db, struct error *err);

struct sql_function {
    const char *name; /* NULL ends a list */
    int arguments;
    void (*call)(sqlite3_context *context, int count, sqlite3_value **values);
};

/* The functions get `data` from sqlite3_user_data(). */
int sql_add_functions(struct db *db, const struct sql_function *list, void *data,
                      struct error *err);

/* The public views that SQLite found statements to read. */
struct sql_reads {
    bool jobs;
    bool detail; /* calls or sizes */
};

/* Prepares the one statement in `text`, unless it does more than read, and adds to `reads`. The
 * caller finalises it. */
sqlite3_stmt *sql_prepare_reading(struct db *db, const char *text, struct sql_reads *reads,
                                  struct error *err);

/* The index of the statement's column of that name. Fails if there is none. */
int sql_find_column(sqlite3_stmt *statement, const char *name, struct error *err);

/* Adds the statement's columns, without units, and its rows to an empty table. */
int sql_fill_table(struct db *db, sqlite3_stmt *statement, struct table *table, struct error *err);

/* Adds a value as the table's next cell. A blob becomes hexadecimal text. */
void sql_add_cell(struct table *table, sqlite3_value *value);

/* Runs the statement in `text` and prints its rows; CSV and JSON leave as they come. */
int sql_print(struct db *db, const char *text, enum table_format format, struct error *err);

/* The note on any result that rests on generated records. */
extern const char synthetic_note[];
