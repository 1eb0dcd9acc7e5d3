/* Open MPI's file of dynamic rules: a stream of integers, with comments. */
#pragma once

#include "tune/rules.h"

#define OPEN_MPI_SWITCH_VARIABLE "OMPI_MCA_coll_tuned_use_dynamic_rules"
#define OPEN_MPI_FILE_VARIABLE "OMPI_MCA_coll_tuned_dynamic_rules_filename"

/* The fan-out and segment size of every rule, which the replay therefore measures with. */
enum { OPEN_MPI_FAN_OUT = 4, OPEN_MPI_SEGMENT_BYTES = 0 };

/* Calls that no rule covers keep the default. */
int open_mpi_rules_write(const struct rules *rules, const char *version, const char *path,
                         struct error *err);

/* The steps of a file: from these ranks and bytes on, this algorithm. Start with `{0}`. */
struct open_mpi_steps {
    struct open_mpi_step {
        int64_t collective, ranks, bytes, algorithm;
    } * steps; /* the caller frees them */
    size_t count;
};

/* Fails on a file that Open MPI would drop or misread without a word. */
int open_mpi_rules_read(const char *path, struct open_mpi_steps *steps, struct error *err);

/* The number of the algorithm that the steps give a call; 0 is the default. */
int64_t open_mpi_rules_choice(const struct open_mpi_steps *steps, const struct call *call);
