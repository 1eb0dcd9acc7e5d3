/* The parts of MPI whose use is counted. Feature i is bit i of rollup_run.features, so new ones go
 * at the end. */
#pragma once

#include "base/functions.h"

struct feature {
    const char *name;
    bool (*includes)(const struct function *function);
};

extern const struct feature features[];
extern const size_t feature_count;

/* The bits of the features that a call of the function uses. */
unsigned features_of(const struct function *function);
