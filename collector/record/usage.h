/* What the process uses: CPU time, peak memory and PAPI's events. The first two functions are for
 * the thread that starts MPI, and the others are for the writer, in this order. */
#pragma once

#include "collector/core/rank_stats.h"

void usage_choose_events(const struct settings *settings);
bool usage_has_events(void);

/* Opens counters on a thread. They take in the threads that it starts from now on. */
void usage_open(pid_t thread);

/* Events are counted from here. */
void usage_begin(void);

void usage_read(struct usage *usage);
void usage_close(void);
