/* Makes the database again from the archive.
 *
 * The new one is built beside the old one, which queries can go on reading, and replaces it only
 * when it is whole. The archive is only read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/config.h"

/* Follows the database's name, and precedes a number, in the name of an old one that is kept. */
#define REBUILD_KEPT ".before-rebuild-"

struct rebuilt {
    int64_t runs, jobs;
    /* What the old database had, and the archive no longer gives. */
    int64_t lost_runs, lost_jobs;
    double lost_core_hours;
    int64_t first_lost, last_lost; /* the starts of those runs */
    int64_t older_runs;            /* that fell back to an earlier log */
    char *kept; /* the copy of the old database if anything was lost; the caller frees it */
};

/* With `skip_damage` it loads what can still be read of a damaged archive, and names the rest. */
int rebuild_database(const struct config *config, bool skip_damage, struct rebuilt *counts,
                     struct error *err);
