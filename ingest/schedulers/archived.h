/* The job records that the archive holds. */
#pragma once

#include "ingest/archive/archive.h"
#include "ingest/schedulers/reader.h"

/* Gives each to the sink, in the order in which they came. */
int archived_jobs_read(struct archive *archive, job_sink *sink, void *context, struct error *err);

/* Returns 1, 0 or -1. */
typedef int job_test(void *context, const struct job_record *record, struct error *err);

/* Takes out those that pass the test. */
int archived_jobs_remove(struct archive *archive, job_test *test, void *context, struct error *err);
