/* The parameters of MPICH's algorithms, such as the radix of a tree. A forced algorithm takes them
 * from variables. A leaf of a tuning file must list them all, or MPICH uses uninitialised memory.
 * The replay sets the variables from this table and `tune emit` writes the leaves from it, so a
 * rule runs what was measured. The values are the defaults of MPICH 4.1 to 5.0. */
#pragma once

#include "tune/algorithms.h"

struct mpich_parameter {
    enum collective_id collective;
    const char *algorithm;
    const char *key;      /* in a leaf */
    const char *variable; /* what follows MPIR_CVAR_BCAST_ and the like */
    const char *value;
};

/* Ends with a row whose algorithm is NULL. */
extern const struct mpich_parameter mpich_parameters[];
