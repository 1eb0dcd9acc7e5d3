/* One run, with its records merged. Ingest makes it, the store writes it, and `show` and the advice
 * read it. Times are seconds. Unknown is NaN in a double, NULL in a pointer and -1 in an integer.
 * The run owns all that it points to, except the catalogue's functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/functions.h"
#include "db/db.h"

/* These values are stored in run.flags. */
enum run_flag {
    RUN_SYNTHETIC = 1,
    RUN_PAUSED = 2,
    RUN_PROGRESS_THREAD = 4,
    RUN_OTHER_TOOL = 8,
    RUN_INCOMPLETE = 16,
    RUN_ABORTED = 32,    /* a rank called MPI_Abort */
    RUN_EXITED = 64,     /* a rank exited without finalising */
    RUN_PRUNED = 128,    /* the database no longer has its calls and sizes */
    RUN_AMBIGUOUS = 256, /* one node's record, which fits more than one run */
    RUN_INEXACT_RECEIVES = 512
};

enum thread_level {
    THREAD_UNKNOWN = -1,
    THREAD_SINGLE,
    THREAD_FUNNELED,
    THREAD_SERIALIZED,
    THREAD_MULTIPLE
};

struct run_size {
    unsigned bin, comm_bin; /* see base/bins.h */
    int64_t messages;
    double seconds, wait_seconds;
};

struct run_call {
    const struct function *function;
    int64_t calls, bytes_sent, bytes_received;
    int64_t messages, block_bytes; /* the histogram's entries, and the sum of their sizes */
    double seconds, wait_seconds;
    struct run_size *sizes;
    size_t size_count;
};

enum profile_kind { PROFILE_RANK_0, PROFILE_LEAST, PROFILE_AVERAGE, PROFILE_MOST, PROFILE_COUNT };

/* One rank in full, without histograms. `rank` is -1 if the records have no such rank. */
struct run_profile {
    int64_t rank;
    double seconds, mpi_seconds, mpi_fraction;
    struct run_call *calls;
    size_t call_count;
};

struct run_counter {
    char *event;
    double value; /* summed over the recorded ranks */
};

struct run_setting {
    char *name, *value;
};

enum { RUN_ID_LENGTH = 16, SPREAD_POINTS = 101, TIMELINE_STEPS = 64 };

/* What only the records hold, and not the database. */
struct run_extras {
    struct run_profile profiles[PROFILE_COUNT];
    double spread[SPREAD_POINTS]; /* the percentiles of the ranks' MPI shares, from least to most */
    double timeline[TIMELINE_STEPS]; /* the MPI fraction in each step */
    size_t timeline_steps;
    double step_seconds;
    struct run_setting *settings;
    size_t setting_count;
};

struct run {
    char id[RUN_ID_LENGTH + 1];
    char *cluster, *job_id, *user, *project, *partition;
    char *executable, *script, *app;
    char *library, *library_version;
    int64_t log; /* the place of its log in the archive, or 0 */

    double started; /* UTC epoch seconds */
    double seconds; /* from the first rank's start to the last one's end */
    int64_t ranks, ranks_recorded, nodes;
    double cores, core_hours;
    bool complete;
    unsigned flags;

    enum thread_level thread_required, thread_provided;
    int64_t mpi_threads, omp_threads; /* the most of any rank */

    double mpi_seconds; /* over all ranks and threads */
    double collective_seconds, p2p_seconds;
    double wait_seconds; /* summed over the calls where it is known */
    double mpi_fraction, load_balance, communication_efficiency;
    double serial_fraction; /* of the run: the busiest rank's compute beyond the next busiest's */
    int64_t local_bytes, remote_bytes;
    double cpu_seconds;
    int64_t peak_bytes; /* of the largest rank */

    struct run_call *calls; /* the most time first */
    size_t call_count;
    struct run_counter *counters;
    size_t counter_count;
    struct run_extras *extras;
};

/* Takes NULL. */
void run_free(struct run *run);

/* Reads the run in this row of the table `run`, without its extras. */
struct run *run_load(struct db *db, int64_t row, struct error *err);

/* Puts the call with the most time first, and equal ones in the order of their names. */
void run_sort_calls(struct run_call *calls, size_t count);

/* "single" and so on; NULL if unknown. */
const char *thread_level_name(enum thread_level level);
