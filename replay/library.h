/* What differs between the MPI libraries: mpich.c and openmpi.c each implement all of this. */
#pragma once

#include <mpi.h>

#include "tune/algorithms.h"
#include "tune/library_file.h"

/* The contender that runs under the tuning file of --verify. */
#define TUNED_ALGORITHM "tuned"

enum { MOST_CONTENDERS = 32, ALGORITHM_NAME_SIZE = 64 };

struct contender {
    char name[ALGORITHM_NAME_SIZE];
    int forced;    /* the value of the collective's control variable; 0 leaves the choice open */
    bool switched; /* MPICH: its device is bypassed. Open MPI: its rules are off. */
};

struct library_facts {
    const char *name;
    const char *version_start; /* what precedes the number in MPI_Get_library_version */
    const char *symbol;        /* a function that only the library's own file defines */
    bool per_communicator;     /* a choice reaches only communicators made while it holds */
};

extern const struct library_facts library_facts;

/* Call it before MPI_Init. It sets aside any tuning that the site has, so that the default is the
 * library's own, and checks and loads `tuning_path` unless that is NULL. The result lasts as
 * long as the process. */
struct library *library_prepare(const struct library_file *file, const char *tuning_path,
                                struct error *err);
/* Call it after MPI_Init. */
int library_start(struct library *library, struct error *err);

/* A component that serves such communicators in place of the one that reads rules, or NULL. */
const char *library_bypassed_by(int nodes);

/* The default and each algorithm on offer. With a tuning file: the default and TUNED_ALGORITHM, or
 * none at all if the default cannot be had beside the file. Returns their number. */
size_t library_contenders(const struct library *library, const struct call *call,
                          struct contender contenders[MOST_CONTENDERS]);

/* The seconds that the contender is spared in each call, and that a rule in a file would cost. */
double library_allowance(const struct contender *contender);

/* Whether the tuning file has a rule for the call. */
bool library_is_tuned(const struct library *library, const struct call *call);

/* Makes the choice hold until library_release(). */
void library_choose(const struct library *library, enum collective_id collective,
                    const struct contender *contender);
void library_release(const struct library *library, enum collective_id collective);
