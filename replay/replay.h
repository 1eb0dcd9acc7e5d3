/* The replay benchmark's stages. Every rank runs each of them, unless it says otherwise. All ranks
 * hold the same plan in `results`, but only rank 0 gathers the timings into it. */
#pragma once

#include "replay/library.h"
#include "tune/results.h"

struct replay_options {
    const char *profile_path;
    const char *out_path;    /* may be NULL with `verify_path` */
    const char *verify_path; /* or NULL */
    double max_seconds;
    double precision; /* how far a 95% confidence interval may reach on either side */
    double max_bytes; /* of one buffer */
};

struct replay {
    struct replay_options options;
    double started; /* by clock_elapsed() */
    int rank;
    struct library *library;
    struct profile profile;
    struct results results;
};

/* Needs no MPI. After --help or --version it prints, and ends the process. */
int options_read(int argc, char **argv, struct replay_options *options, struct error *err);

/* Lays out the cells of this library, each with its trials and points or the reason for none. */
int plan_make(struct replay *replay, struct error *err);
/* On rank 0: drops the trials that got no round at one of their sizes. */
void plan_drop_unmeasured(struct results *results);

/* Finds the eager limit and fits the lines, as far as it gets before the deadline. */
int p2p_measure(struct replay *replay, double deadline, struct error *err);

void collectives_measure(struct replay *replay, double deadline);

/* On rank 0: prints what was found. Fails if the default or the tuning file gave a wrong result. */
int summary_print(const struct replay *replay, struct error *err);

/* One side of a 95% confidence interval. */
#define TIGHTNESS_RISK 0.025
