/* Where `jobs sync` asks for job records: slurmrestd, or the program sacct. */
#pragma once

#include <stdio.h>

#include "base/config.h"
#include "ingest/schedulers/load.h"

/* One request for the jobs that were waiting or running between two times. */
struct request {
    int64_t from, to;          /* UTC epoch seconds */
    struct job_loader *loader; /* NULL to store nothing */

    int64_t records, bad_rows, without_user; /* of the reply */
    bool may_retry; /* the failure is of a kind that is worth another try */
};

struct job_source {
    const struct config *config;
    const char *name; /* for messages, and the key of its progress */
    int (*fetch)(struct job_source *source, struct request *request, struct error *err);
    double timeout_seconds; /* of one request; 0 for none */
    int api_version;        /* N in slurmrestd's v0.0.N, once it is known */
    bool has_warned;        /* sacct's warnings were passed on, and are the same for each period */
};

int rest_fetch(struct job_source *source, struct request *request, struct error *err);
int sacct_fetch(struct job_source *source, struct request *request, struct error *err);

/* An unnamed file for a reply, which may be too large for memory. */
FILE *source_scratch_file(struct error *err);

/* Loads the reply in such a file, from its start. `slurm_error` may be NULL. */
int source_load(const struct job_source *source, struct request *request, FILE *reply,
                int64_t *slurm_error, struct error *err);
