/* Sets a site up: the configuration, the spools, the database and the users' logs, each with its
 * owner and mode. What exists already and holds anything is left as it is, so it can run again. */
#pragma once

#include <stdbool.h>

#include "base/config.h"
#include "queries/table.h"

enum { SPOOL_MODE = 03733, DATABASE_FOLDER_MODE = 02750 };

struct site_plan {
    struct config *config; /* its paths are made absolute */
    const char *config_path;
    const char *account; /* the daemon's; NULL for mpicensus, or the caller if there is none */
    const char *staff;   /* the group that may read the database; NULL for the account's own */
    bool shards;
};

/* Fills `done` with a row for each thing, also when a later step fails. */
int site_init(const struct site_plan *plan, struct table *done, struct error *err);
