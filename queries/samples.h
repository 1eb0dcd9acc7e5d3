/* The values behind a distribution, sorted, and its exact steps. */
#pragma once

#include "queries/grouping.h"

struct sample {
    double value;
    double core_hours; /* NaN if unknown */
    uint32_t group;
};

struct samples {
    struct sample *items;
    size_t count;
    size_t unknown; /* rows that had no value */
    char *source;   /* the caller's name for them, freed with them */
};

/* Reads the columns `value` and `core_hours`, and sorts by value. With `groups`, a sample's group
 * is the index there of its `grp`, and they are sorted by group first. Without, it is its
 * `population`. */
int samples_read(struct samples *samples, struct db *db, sqlite3_stmt *rows, struct groups *groups,
                 struct error *err);
void samples_free(struct samples *samples);

/* Sorted samples, of which those count whose group has all bits of `with` and none of `without`. */
struct selection {
    const struct sample *items;
    size_t count;
    uint32_t with, without;
    bool by_core_hours;
};

struct step {
    double value, cdf, ccdf;
};

/* One step for each value that has any weight. */
struct steps {
    struct step *items; /* the caller frees it */
    size_t count;
    size_t counted, weightless; /* samples selected, with and without a known weight */
};

struct steps steps_of(const struct selection *selection);
/* The shares at any value. There must be a step. */
struct step steps_at(const struct steps *steps, double value);
/* The least value with at least this share at or below it; NaN if there is no step. */
double steps_quantile(const struct steps *steps, double share);
/* The largest gap between the two CDFs (Kolmogorov and Smirnov); NaN if either has no step. */
double steps_distance(const struct steps *one, const struct steps *other);
