/* Takes runs' logs and notes out of the archive. */
#pragma once

#include "site/forget/selection.h"

/* The caller holds the database's write lock, and the database has all of the archive's runs. */
int forget_logs(struct archive *archive, struct db *db, const struct removals *removals,
                struct selection *selection, struct error *err);
