/* The copies of the census that forgetting does not reach. */
#pragma once

#include "ingest/archive/removals.h"

/* Names the scheduled backups, and the databases that a rebuild kept, that hold covered data. */
void forget_list_backups(const struct config *config, const struct removals *removals);
