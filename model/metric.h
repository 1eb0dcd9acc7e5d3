/* The rows of metrics.def, for the code that reads, merges, stores and loads a run. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum metric_type {
    METRIC_TEXT,
    METRIC_NAME, /* text that many runs share; the database holds it once, in the table `name` */
    METRIC_INTEGER,
    METRIC_LEVEL, /* an enum thread_level; a word in a record */
    METRIC_BITS,  /* never unknown */
    METRIC_REAL,
    METRIC_SECONDS /* whole nanoseconds in a record and in the database */
};

/* What each type is in a run. */
typedef const char *metric_TEXT, *metric_NAME;
typedef int64_t metric_INTEGER, metric_LEVEL, metric_BITS;
typedef double metric_REAL, metric_SECONDS;

enum metric_merge {
    MERGE_NONE,
    MERGE_FIRST, /* the value of the record with the lowest rank */
    MERGE_SUM,   /* of integers or seconds; unknown if any value is */
    MERGE_MAX    /* of the values that are known */
};

struct metric {
    enum metric_type type;
    enum metric_merge merge;
    size_t offset;            /* in struct run */
    const char *object, *key; /* its member in a record, within `object` if there is one */
    int64_t most;             /* a record with a larger integer is refused */
    size_t rank_offset;       /* in struct rank, if `per_rank` */
    const char *column;       /* of the table `run` */
    const char *select;       /* how to load it, if db/store_run.c stores it in a way of its own */
    bool required, per_rank;
    bool of_calls; /* measured in MPI calls, so unknown if some bypassed the collector */
};

extern const struct metric metrics[];
extern const size_t metric_count;

/* The metric's member of a run. */
#define METRIC_IN(run, metric, type) (*(type *)((char *)(run) + (metric)->offset))

static inline bool metric_is_text(const struct metric *metric)
{
    return metric->type == METRIC_TEXT || metric->type == METRIC_NAME;
}

static inline bool metric_is_real(const struct metric *metric)
{
    return metric->type == METRIC_REAL || metric->type == METRIC_SECONDS;
}

/* Limits on a record's values: far above real use, and low enough that no time can overflow. */
#define LATEST_US (INT64_C(7258118400) * 1000000)       /* the year 2200 */
#define LONGEST_NS (INT64_C(3650) * 86400 * 1000000000) /* ten years */
enum { MOST_RANKS = INT32_MAX, MOST_THREADS = 1 << 24, MOST_CPUS = 1 << 20 };

static inline double seconds_from_ns(double ns)
{
    return ns / 1e9;
}

/* The nearest whole number. */
static inline double ns_from_seconds(double seconds)
{
    return rint(seconds * 1e9);
}
