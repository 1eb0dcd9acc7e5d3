/* Chooses the rules that a results file supports. Start with `struct rules rules = {0}`. They point
 * into the results, which must outlive them. */
#pragma once

#include "tune/algorithms.h"
#include "tune/gain.h"

/* The gain that a rule must surely have, unless the user asks for another. */
#define RULES_LEAST_GAIN 0.05

/* For one communicator size, and for the sizes from the least measured to the most. */
struct rule {
    const struct result_cell *cell;
    const struct collective *collective;
    int64_t ranks, low, high;
    const char *name;
    const struct algorithm *algorithm; /* NULL if it is not listed */
    struct estimate gain;
    const char *hazard; /* why it is withheld, or NULL */
};

struct rules {
    struct rule *chosen; /* by collective, then ranks, then size */
    size_t count;
    struct rule *withheld; /* faster than anything chosen, but not safe */
    size_t withheld_count;
    size_t trials, short_trials; /* all, and those with too few rounds to show any gain */
};

int rules_choose(const struct results *results, double least_gain, struct rules *rules,
                 struct error *err);
void rules_free(struct rules *rules);
