/* For merge.c: what only the logs hold, which is the four ranks, the spread and the timeline. */
#pragma once

#include "model/part.h"

struct extra_sums *extra_sums_new(struct run *run, struct parts parts);
void extra_sums_add(struct extra_sums *sums, const struct part *part, const struct record *record);
/* Frees the sums. The result is in the run's pool. */
struct run_extras *extra_sums_finish(struct extra_sums *sums);
