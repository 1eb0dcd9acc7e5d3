/* When a node's snapshots are due. Times are nanoseconds since its first rank started. */
#pragma once

#include <stdint.h>

struct schedule {
    int64_t period_ns; /* the setting: a fixed period, or one of SNAPSHOTS_... */
    uint64_t nodes;    /* in the run */
    uint64_t seed;     /* differs from node to node */
};

/* The time of the snapshot after one at `last_ns`, which is 0 for the first. NEVER if none is. */
int64_t schedule_next(const struct schedule *schedule, int64_t last_ns);
