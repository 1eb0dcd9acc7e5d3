/* Writing to the census. Every writer makes its changes between store_begin() and store_commit(),
 * so that the joins and the roll-ups always agree with the runs and the jobs. */
#pragma once

#include "db/db.h"
#include "model/run.h"

/* What an executable is called, as in the table `executable`. */
struct store_label {
    const char *app, *field;
    bool identified;
};

/* The strings that it gives must last until its next call. */
typedef struct store_label store_labeller(void *context, const char *path, const char *script);

struct store {
    struct db *db;
    struct rollup *rollup; /* for rollup_withdraw(); only within a transaction */
    store_labeller *label; /* names new executables; store_run() needs it */
    void *label_context;
    struct store_cache *cache;
    sqlite3_stmt *add_run; /* made from the table of metrics */
};

/* Opens the census with DB_WRITE or DB_CREATE. */
struct store *store_open(const char *path, enum db_mode mode, struct error *err);
/* Rolls back what is not committed. Takes NULL. */
void store_close(struct store *store);

int store_begin(struct store *store, struct error *err);
/* Joins, rolls up and commits. If that fails, it rolls back. */
int store_commit(struct store *store, struct error *err);
/* Does nothing outside a transaction. */
void store_rollback(struct store *store);

/* The text's row in the table `name`, added if it is new. NULL and "" give 0, which the letter `z`
 * of db_query() binds as NULL. */
int store_name(struct store *store, const char *text, int64_t *id, struct error *err);

/* Adds the run, or replaces the one with the same id, and gives its row. Its `core_hours` are
 * stored as its own, before any scaling to its job. Of a pruned run, only `log` changes.
 * Returns 1 if it replaced a run's figures, and else 0. */
int store_run(struct store *store, const struct run *run, int64_t *row, struct error *err);

/* Takes a run away with its detail, unless it is pruned or there is none. */
int store_delete_run(struct store *store, const char *run_id, struct error *err);

/* For store_run(): the rows that a run refers to, added where they are new. */
int store_function(struct store *store, const struct function *function, int64_t *id,
                   struct error *err);
int store_executable(struct store *store, const struct run *run, int64_t *id, struct error *err);
/* Gives 0 if the run names no library. */
int store_library(struct store *store, const struct run *run, int64_t *id, struct error *err);
