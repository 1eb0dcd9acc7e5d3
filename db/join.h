/* Joins runs to their jobs, whichever came first, and shares out each job's core-hours. */
#pragma once

#include "db/rollup.h"

/* Call it before rollup_refresh(). It sees to the runs in `pending_run` and to the jobs stored in
 * this transaction. */
int join_refresh(struct db *db, struct rollup *rollup, struct error *err);
