/* The runs, jobs and notes of a database that the removals cover. Their rows are left in the
 * temporary tables removed_run, removed_job and removed_note. */
#pragma once

#include "base/map.h"
#include "db/db.h"
#include "ingest/archive/removals.h"

struct selected {
    int64_t count, users;
    double core_hours;
    int64_t first, last; /* their times */
};

struct selection {
    struct selected runs, jobs, notes;
    /* Sets of strings. */
    struct map run_ids, users_with_runs, job_ids;
};

/* Free it even if this fails. */
int selection_count(struct db *db, const struct removals *removals, struct selection *selection,
                    struct error *err);
/* After that, this fills the sets. */
int selection_list(struct db *db, struct selection *selection, struct error *err);
/* Whether that row of the table of jobs is selected: 1, 0 or -1. */
int selection_has_job(struct db *db, int64_t row, struct error *err);
void selection_free(struct selection *selection);

static inline bool selection_is_empty(const struct selection *selection)
{
    return !selection->runs.count && !selection->jobs.count && !selection->notes.count;
}
