/* The inside of a session, for the files of queries/. Others use queries/query.h.
 *
 * A session has a connection of its own. Its filter and its grouping are temporary views there
 * (queries/session.sql), and what its questions share is kept in temporary tables. */
#pragma once

#include "queries/grouping.h"
#include "queries/query.h"
#include "queries/samples.h"

/* What a job's runs say of it. */
struct job_mark {
    uint32_t runs;
    uint32_t partial_runs : 30, production : 1, chosen : 1;
};

/* A chosen run, with its block of the roll-ups and its group. */
struct member {
    int64_t run;
    uint32_t block, group;
};

struct session {
    const struct config *config;
    struct filter filter;
    struct db *db;
    struct session_facts facts;
    struct table remarks; /* its notes go under every answer */

    char *run_condition;
    bool has_digest, knows_production, knows_jobs;
    struct job_mark *job_marks; /* by the job's row */
    size_t job_mark_count;
    int64_t unjoined_runs; /* chosen runs with no job record */

    struct groups groups;
    struct member *members; /* under the present grouping; none until they are needed */
    size_t member_count;
    struct map kept; /* from a source and a grouping to its kept_totals */
    int totals_tables;

    struct samples samples; /* the last that were read under this grouping, */
    char *samples_source;   /* and from what; NULL if there are none */
    bool read_jobs;         /* the last answer rests on job records */
};

/* Runs the named statements, after putting the values in as sqlite3_mprintf() does. */
int session_execute(struct session *session, struct error *err, const char *name, ...);

/* Points the views `grouped_run`, `grouped_terms` and `grouped_job` at the grouping. */
int session_group(struct session *session, const struct grouping *grouping, struct error *err);

void session_forget_samples(struct session *session);

/* Adds the functions that the questions' SQL calls; queries/sql_functions.c lists them. */
int session_add_functions(struct session *session, struct error *err);
