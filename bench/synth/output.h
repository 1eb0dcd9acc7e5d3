/* Where the synthetic site goes: records to a spool, and jobs to a file in the form of `sacct -P`.
 */
#pragma once

#include <stdio.h>

#include "bench/synth/run.h"

struct output {
    const char *spool_path, *jobs_path; /* `jobs_path` may be NULL */
    int spool;
    bool sharded;
    FILE *jobs;
    GString *record;
    struct traffic traffic;
    int64_t run_count, record_count, job_count;
};

/* Set the two paths first. The spool is made if it is missing. Close it even if this fails. */
int output_open(struct output *output, struct error *err);
int output_run(struct output *output, const struct run *run, struct error *err);
/* A failure to write shows in output_finish(). */
void output_job(struct output *output, const struct job *job);
int output_finish(struct output *output, struct error *err);
void output_close(struct output *output);
