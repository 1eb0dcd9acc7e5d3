/* One user's history of one program on one cluster, summed by the size of the runs. The rules about
 * scaling and regressions hold a run against it. Start with {0}. */
#pragma once

#include "reports/advice/advice.h"

struct track {
    struct track_size *sizes;
    size_t size_count;
};

/* Add runs in the order of their starts, each after it was judged. It needs only their totals, and
 * passes over those that can give no advice. */
void track_add(struct track *track, const struct run *run, const struct advice_limits *limits);

/* Adds those of `runs` that are the history of `run`. They must be in the order of their starts. */
void track_add_earlier(struct track *track, struct run *const *runs, size_t count,
                       const struct run *run, const struct advice_limits *limits);

void track_free(struct track *track);
