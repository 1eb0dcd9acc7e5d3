/* Adds up the parts of one run. docs/database.md defines the figures.
 *
 * It reads one record at a time, so its time is linear in the parts, and its memory grows only with
 * the nodes and, for the extras, the ranks. */
#pragma once

#include "model/part.h"

/* `parts` are one of match_parts()'s matches. The calls with the most time come first. */
struct run *merge_parts(struct parts parts, const char *run_id, struct error *err);

/* The same with the extras, unless the run's MPI time is unknown. */
struct run *merge_with_extras(struct parts parts, const char *run_id, struct error *err);
