/* `jobs sync`: asks Slurm for the jobs since the last time, a period at a time. Progress is kept
 * after each period, so a sync that fails or is killed goes on from there. */
#pragma once

#include "base/config.h"
#include "base/text.h"
#include "db/jobs.h"

/* `from` is a time to start at, or JOB_UNKNOWN to go on from the last sync. Prints what it loaded.
 * Returns 1 if some record was bad, which it has then printed on stderr. */
int jobs_sync(const struct config *config, int64_t from, struct error *err);

/* Asks for the last minute, once and briefly, and stores nothing. Appends to `found` who answered.
 */
int jobs_check_source(const struct config *config, GString *found, struct error *err);
