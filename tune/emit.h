/* Turns the replay's results into the file that the MPI library loads. */
#pragma once

#include "base/error.h"

struct emit_options {
    const char *results_path, *out_path;
    const char *library_path; /* NULL for the path in the results */
    double least_gain;
};

/* Prints the rules, the saving and the variables to set. With no rule it writes no file. */
int emit(const struct emit_options *options, struct error *err);
