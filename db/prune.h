/* Drops old runs' calls and sizes. The runs stay, marked RUN_PRUNED, and so do the sums that
 * queries use. The archive is left alone. */
#pragma once

#include "db/store.h"

/* Counts the runs that started before this time and still have their detail. */
int prune_count(struct db *db, int64_t before, int64_t *runs, struct error *err);

/* Prunes them, in short transactions between which the daemon can write. */
int prune_runs(struct store *store, int64_t before, int64_t *runs, struct error *err);
