/* The CPUs that a rank holds, and its OpenMP threads. */
#pragma once

#include "collector/core/rank_stats.h"

/* Adds the calling thread's affinity mask. */
void cpus_add_thread(struct cpus *cpus);

/* Adds OpenMP's places: with bound threads, the first thread's mask is only one of them.
 * Returns the number of OpenMP threads, which is 0 in a program without OpenMP. */
unsigned cpus_add_openmp(struct cpus *cpus);

void cpus_add(struct cpus *sum, const struct cpus *part);
bool cpus_has(const struct cpus *cpus, unsigned cpu);

/* Adds a list such as "0-3,8". */
void cpus_add_list(struct cpus *cpus, const char *list);

/* The size of the set in the scheduler's unit. `allocated` is the number of CPUs that Slurm gave
 * the job on this node, or -1. Inferring the unit widens the calling thread's mask for a moment. */
unsigned cpus_in_unit(const struct cpus *cpus, enum cpu_unit unit, int allocated);
