/* Limits the core-hours of a run that no job record vouches for, since its user can claim any.
 *
 * Up to CAP_FROM_HOURS a run is believed. A larger one counts only the cores that left a record,
 * and at most a limit: the site's setting, or else the largest job on record. With neither, there
 * is no limit. The outcome depends only on what is stored, but a pruned run keeps its figures. */
#pragma once

#include "db/rollup.h"

/* The indexes of migration 005 and the statements have the same number. */
enum { CAP_FROM_HOURS = 1000 };

/* Stores the site's setting, or 0 for none. The next commit applies it. */
int cap_set_limit(struct db *db, double core_hours, struct error *err);

/* Call it before join_refresh(). If the limit has changed, the runs that it concerns become
 * pending, with their own core-hours. */
int cap_prepare(struct db *db, struct rollup *rollup, struct error *err);

/* Call it between join_refresh() and rollup_refresh(). It caps the pending runs. */
int cap_refresh(struct db *db, struct error *err);
