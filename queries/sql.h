/* SQL that people write: it can read the census, and can change nothing anywhere. */
#pragma once

#include "db/db.h"
#include "queries/table.h"

/* Replaces sum() with one that is exact up to 2^63, and gives a real number beyond that where
 * SQLite's own would fail. */
int sql_add_exact_sum(struct db *db, struct error *err);

/* Prepares the one statement in `text`, unless it does more than read. The caller finalises it. */
sqlite3_stmt *sql_prepare_reading(struct db *db, const char *text, struct error *err);

/* Adds the statement's columns and rows to an empty table. A column's name decides its unit. */
int sql_fill_table(struct db *db, sqlite3_stmt *statement, struct table *table, struct error *err);

/* Adds a value as the table's next cell. A blob becomes hexadecimal text. */
void sql_add_cell(struct table *table, sqlite3_value *value);

/* Runs the statement in `text` and prints its rows; CSV and JSON leave as they come. */
int sql_print(struct db *db, const char *text, enum table_format format, struct error *err);

/* The note on any result that rests on generated records. */
extern const char synthetic_note[];
