/* The small tables of sums from which the questions' SQL answers. A session builds each one once
 * for a grouping, and offers it as a view whose column `label` names the group. */
#pragma once

#include "db/rollup_detail.h"
#include "queries/session.h"

struct kept_totals {
    int table;           /* its number among the temporary tables; 0 until it is built */
    int64_t pruned_runs; /* left out, because they could not be told from others in their block */
};

/* Offers the view `name`, from the statement of that name in `file`. The columns before the one
 * called `runs` or `jobs` are keys, and the others are summed. That is a GROUP BY, but by hashing,
 * which is several times faster than SQLite's sort. A first column `grp` becomes `label`. */
int totals_provide(struct session *session, const char *file, const char *name, struct error *err);
/* The same, from a statement of another name; `source` is FILE#STATEMENT. */
int totals_provide_as(struct session *session, const char *source, const char *name,
                      struct error *err);

/* Offers call_totals, counter_totals or size_totals, from the roll-ups. queries/totals_detail.c has
 * their columns. Gives the number of pruned runs left out, or -1. */
int64_t totals_provide_detail(struct session *session, enum rollup_part part, struct error *err);
const char *totals_detail_name(enum rollup_part part);

/* For the two above: the place where the session keeps totals, and a view of them. */
struct kept_totals *totals_find(struct session *session, const char *source, bool grouped);
int totals_offer(struct session *session, const char *name, const struct kept_totals *kept,
                 struct error *err);
/* Makes the next temporary table, and gives a statement that adds a row, which the caller ends. */
sqlite3_stmt *totals_create(struct session *session, const char *columns, int column_count,
                            struct kept_totals *kept, struct error *err);
/* As an integer where it fits. */
void totals_bind_wide(sqlite3_stmt *statement, int place, wide value);
