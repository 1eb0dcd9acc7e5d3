/* What one run adds to the sums. The writer and the queries both read it here, so a block's sums
 * are exactly those of its runs. The enums below are part of the stored format. */
#pragma once

#include "db/db.h"
#include "db/rollup_sums.h"

/* In the order of rollup_block's columns. */
enum rollup_part { PART_CALLS, PART_COUNTERS, PART_SIZES, PART_COUNT };

/* Core nanoseconds are a share of the run's final core-hours. A KNOWN measure counts the rows whose
 * waiting is known. Every key is below 2^SUM_KEY_BITS. */
enum { SUM_KEY_BITS = 40 };

/* The key is a row of `function`. */
enum call_measure {
    CALL_CALLS,
    CALL_NS,
    CALL_CORE_NS,
    CALL_KNOWN_NS,
    CALL_WAIT_NS,
    CALL_SENT,
    CALL_MESSAGES,
    CALL_BLOCK_BYTES
};

/* The key is a row of `name` plus COUNTER_FIRST_EVENT, or one of the two before that. */
enum counter_key { COUNTER_CPU_NS, COUNTER_PEAK_BYTES, COUNTER_FIRST_EVENT };
enum counter_measure { COUNTER_RUNS, COUNTER_VALUE, COUNTER_RANKS, COUNTER_RANK_NS };

/* The key is a row of `function`, the size's bin and the communicator's bin, from the top down. */
enum { SIZE_BIN_BITS = 7 };
enum size_measure { SIZE_MESSAGES, SIZE_NS, SIZE_CORE_NS, SIZE_KNOWN_CORE_NS, SIZE_WAIT_CORE_NS };

/* The run's own row. */
struct run_summary {
    int64_t row;
    double core_weight; /* core nanoseconds for each nanosecond in MPI; NaN if unknown */
    double ranks, seconds, cpu_ns, peak_bytes;
    bool pruned;
};

/* Returns 1, or 0 if there is no such run. */
int detail_summary(struct db *db, int64_t run_row, struct run_summary *run, struct error *err);

/* Adds one part of the run, with `key_base` added to each key. */
int detail_add(struct db *db, const struct run_summary *run, enum rollup_part part,
               struct sums *sums, uint64_t key_base, struct error *err);

/* rollup_run.means: three varints for each function with messages, from one run's calls. */
struct mean_size {
    wide function, messages, bytes;
};

void means_pack(struct text *out, const struct sums *calls);
/* Reads the next one; false at the end. */
bool means_next(const unsigned char **at, const unsigned char *end, struct mean_size *mean);
