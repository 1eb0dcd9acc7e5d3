/* Asks the census a question by name. docs/queries.md lists the questions, their options and their
 * columns.
 *
 *     struct session *session = session_open(config, &filter, err);
 *     struct table table = {0};
 *     query_run(session, "collectives", &(struct query_options){.by = "app"}, &table, err);
 *
 * A session is one filter on one unchanging view of the database. It keeps what its questions have
 * in common, so ask them all of the same one. Several sessions may be open at once. */
#pragma once

#include "base/config.h"
#include "db/db.h"
#include "queries/filter.h"
#include "queries/table.h"

/* Opens the database of the setting site.db. `config` and the filter's names must outlive it. */
struct session *session_open(const struct config *config, const struct filter *filter,
                             struct error *err);
/* Takes NULL. */
void session_close(struct session *session);

/* Reads the runs once for all tables over them. It pays from the third such question on. */
int session_expect_many(struct session *session, struct error *err);

/* For statements of the caller's own. The view `chosen_run` has the rows of `run` that pass. */
struct db *session_db(struct session *session);

struct session_facts {
    bool has_runs;        /* some run passes the filter */
    bool has_job_records; /* the database has any at all */
    bool synthetic;       /* some run that passes is synthetic */
};

struct session_facts session_facts(const struct session *session);

/* The options of `mpicensus query`, as they are typed there. NULL and 0 give the default. */
struct query_options {
    const char *view;
    const char *by;
    const char *weight;
    const char *at; /* "0.3,0.6" or "256,512KiB" */
    const char *population;
    const char *function; /* names or classes, parted by commas */
    const char *order;
    const char *faster; /* "10%" */
    const char *min_size, *max_size;
    size_t points; /* thins each distribution to about this many rows, all of them exact */
    size_t limit;  /* keeps the first rows only */
};

/* Fills an empty table, which the caller frees even after a failure. `options` may be NULL. Where
 * nothing matches, the table has its columns, no rows and a note. */
int query_run(struct session *session, const char *name, const struct query_options *options,
              struct table *table, struct error *err);

/* Fails as query_run() would for a wrong name or wrong options, but needs no database. */
int query_check(const struct config *config, const char *name, const struct query_options *options,
                struct error *err);

/* Fills an empty table with the columns `query` and `answers`, the site's own queries included. */
int query_list(const struct config *config, struct table *table, struct error *err);
