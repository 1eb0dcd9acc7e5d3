/* Takes job records from a reader into the archive and the database. It gathers them first, so that
 * the write lock is held briefly and never while waiting for input. */
#pragma once

#include "ingest/archive.h"
#include "ingest/jobs/reader.h"

struct job_loader {
    struct store *store;
    struct archive *archive;        /* NULL while it is the source */
    struct apps *apps;              /* labels new projects; may be NULL */
    int64_t outcomes[JOB_OUTCOMES]; /* of what is committed */
    bool failed;                    /* in storing, so that no other input would fare better */
    struct job_batch *batch;
};

/* Opens the database, which it makes if it is missing, and the archive that the settings name. */
struct job_loader *loader_open(const struct config *config, struct error *err);
/* Takes NULL. */
void loader_close(struct job_loader *loader);

/* Runs the reader, whose sink it sets, and commits what it read, even if the input then fails. */
int loader_read(struct job_loader *loader, struct job_reader *reader, struct error *err);

/* "17 job records: 15 new, 1 updated, 1 unchanged", since the last call. The caller frees it. */
char *loader_summary(struct job_loader *loader);

/* Stores the archive's job records, in transactions of its own. */
int jobs_rebuild(struct store *store, struct archive *archive, struct error *err);
