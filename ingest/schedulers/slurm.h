/* What Slurm's text and JSON have in common. */
#pragma once

#include "ingest/schedulers/reader.h"

/* Start with {0}. */
struct longest_step {
    char name[JOB_LONGEST_TEXT + 1]; /* empty if there is none */
    int64_t seconds;
};

/* Gives the record that step, if there is one. `longest` must outlive the record. */
void slurm_set_step(struct job_record *record, const struct longest_step *longest);

/* Keeps the step if it is the longest so far and its name says what ran, which that of the batch
 * script or of an MPI launcher does not. `name` may be NULL. */
void slurm_consider_step(struct longest_step *longest, const char *name, int64_t seconds);
