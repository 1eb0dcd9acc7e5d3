/* The small temporary tables of sums from which the queries answer. Each is built once for a
 * grouping, and its column `label` names the group. */
#pragma once

#include "db/rollup_detail.h"
#include "queries/grouping.h"

struct totals {
    struct db *db;
    struct groups groups; /* under the present grouping */
    GArray *members;      /* the chosen runs with their blocks and groups; NULL until needed */
    GHashTable *kept;     /* from a source and a grouping to a struct kept_totals */
    int tables;
    bool gpu_hours; /* the columns of core-hours get the GPU-hours */
};

void totals_start(struct totals *totals, struct db *db, bool gpu_hours);
int totals_group(struct totals *totals, const struct grouping *grouping, struct error *err);
void totals_free(struct totals *totals);

/* These two give a SELECT of the sums, which `totals` owns; NULL on failure. */

/* Sums the statement's other columns over the rows that have the same `keys`. That is a GROUP BY,
 * but by hashing, which is several times faster than SQLite's sort. A key `grp` becomes `label`.
 * The session reuses the table for the same statement, which so may rest only on the filter and,
 * through that key, on the grouping. */
const char *totals_sum(struct totals *totals, sqlite3_stmt *rows, const char *const *keys,
                       struct error *err);

/* The sums of the chosen runs' calls, counters or sizes; queries/totals_detail.c has the columns.
 * Raises `pruned_runs` to the number of runs that are missing from them. */
const char *totals_detail(struct totals *totals, enum rollup_part part, int64_t *pruned_runs,
                          struct error *err);
/* "call_totals", "counter_totals" or "size_totals". */
const char *totals_detail_name(enum rollup_part part);

/* The rest is for queries/totals_detail.c. */

struct kept_totals {
    char *select;        /* NULL until the table is whole */
    int64_t pruned_runs; /* left out, because they could not be told from others in their block */
};

struct kept_totals *totals_find(struct totals *totals, const char *source, bool grouped);
/* Makes the table totals_N, where N is the new `totals->tables`. Gives a statement that adds a row,
 * which the caller finalises. */
sqlite3_stmt *totals_create(struct totals *totals, const char *columns, int column_count,
                            struct error *err);
/* As an integer where it fits. */
void totals_bind_wide(sqlite3_stmt *statement, int place, wide value);
