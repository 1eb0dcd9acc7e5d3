/* Takes job records from a reader into the archive and the database. It gathers them first, so that
 * the write lock is held briefly and never while waiting for input, but for a dry run. */
#pragma once

#include "ingest/archive/removals.h"
#include "ingest/schedulers/reader.h"

struct job_loader {
    struct store *store;
    struct archive *archive;        /* NULL while it is the source */
    struct apps *apps;              /* labels new projects; may be NULL */
    int64_t outcomes[JOB_OUTCOMES]; /* of what is committed */
    bool failed;                    /* in storing, so that no other input would fare better */
    bool is_dry_run;                /* the caller sets it; nothing is then kept */
    struct job_batch *batch;
};

/* Opens the database and the archive that the settings name. */
struct job_loader *loader_open(const struct config *config, enum db_mode mode, struct error *err);
/* Takes NULL. */
void loader_close(struct job_loader *loader);

/* Runs the reader, whose sink it sets, and commits what it read, even if the input then fails. */
int loader_read(struct job_loader *loader, struct job_reader *reader, struct error *err);

/* "17 job records: 15 new, 1 updated, 1 unchanged", since the last call. The caller frees it. */
char *loader_summary(struct job_loader *loader);

bool loader_is_removed(const struct removals *removals, const struct job_record *job);

/* Stores the archive's job records, in transactions of its own. */
int jobs_rebuild(struct store *store, struct archive *archive, struct error *err);
