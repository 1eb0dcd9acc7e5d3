/* What the site has had forgotten, so that it is not loaded again. The list is a file in the
 * archive, which docs/removing.md describes. It holds a user's name only as a hash. */
#pragma once

#include <glib.h>

#include "ingest/archive/log.h"

/* A run, a job record or a note. Any text may be NULL. */
struct removable {
    const char *run_id, *user, *job_id, *cluster;
    int64_t time;     /* its start, or else its submission or the like */
    const char *task; /* an array task's other id, which a removal of a job may name instead */
};

/* A missing file is an empty list. */
struct removals *removals_read(const struct archive *archive, struct error *err);
int removals_write(const struct removals *removals, const struct archive *archive,
                   struct error *err);
/* Takes NULL. */
void removals_free(struct removals *removals);
typedef struct removals removal_list;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(removal_list, removals_free)

/* Covers what is older than `data->time`, and has its run id, or its user, or its job id and any
 * cluster that it names; with none of these, all that is older. It replaces an earlier such limit.
 */
void removals_set(struct removals *removals, const struct removable *data);
/* That limit, or 0. */
int64_t removals_limit(const struct removals *removals, const struct removable *data);

bool removals_are_none(const struct removals *removals);
bool removals_cover(const struct removals *removals, const struct removable *data);
/* The same for a log that has records. Returns 1 for yes and 0 for no. */
int removals_cover_log(const struct removals *removals, const struct log *log, struct error *err);

/* When data was last taken out of the archive, in UTC epoch seconds; 0 if never. */
double removals_last_made(const struct archive *archive);

/* A removal is marked as unfinished before anything is deleted, and until all of it is. */
int removals_mark_unfinished(const struct archive *archive, bool unfinished, struct error *err);
bool removals_are_unfinished(const struct archive *archive);
