/* What Slurm's text and JSON have in common. */
#pragma once

#include "ingest/jobs/reader.h"

/* Start with {0}. */
struct longest_step {
    char name[JOB_LONGEST_TEXT + 1]; /* empty if there is none */
    int64_t seconds;
};

/* Keeps the step if it is the longest so far and its name says what ran, which that of the batch
 * script or of an MPI launcher does not. `name` may be NULL. */
void slurm_consider_step(struct longest_step *longest, const char *name, int64_t seconds);
