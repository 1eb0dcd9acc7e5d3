/* A run: one MPI launch. A record holds one node's share of it in the same form. Merging makes the
 * whole, the database stores it, and `show` and the advice read it.
 *
 * Times are seconds. Unknown is NaN in a double, NULL in a pointer and -1 in an integer. */
#pragma once

#include "base/functions.h"
#include "model/metric.h"
#include "model/nccl.h"
#include "model/pool.h"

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
    RUN_INEXACT_RECEIVES = 512,
    RUN_BYPASSED = 1024, /* some calls did not pass the collector, so its MPI figures are unknown */
    RUN_CAPPED = 2048,   /* no job vouches for it, and it counts for less than it claims */
    RUN_IMPORTED = 4096, /* from an APMPI log, which counts only some functions */
    RUN_NO_SHARES = 8192,       /* its time in MPI cannot be held against its length */
    RUN_NCCL_ONLY = 32768,      /* it used NCCL without MPI, and is in none of MPI's statistics */
    RUN_NCCL_INCOMPLETE = 65536 /* NCCL's counts are lower bounds */
};

enum thread_level {
    THREAD_UNKNOWN = -1,
    THREAD_SINGLE,
    THREAD_FUNNELED,
    THREAD_SERIALIZED,
    THREAD_MULTIPLE
};

enum rank_state { RANK_RUNNING, RANK_FINALISED, RANK_EXITED, RANK_ABORTED };

/* One rank's totals, as its record has them. */
struct rank {
#define RANK_LIST(list, ...) int64_t list;
#include "model/metrics.def"
};

struct run_size {
    unsigned bin, comm_bin; /* see base/bins.h */
    int64_t messages;
    double seconds, wait_seconds;
};

/* In records from before `struct call_waits`: the shortest duration of one collective call, over
 * `ranks` of its `comm_size` ranks. */
struct run_sample {
    unsigned bin, comm_bin;
    int64_t key, comm_size, ranks, ns;
};

struct call_waits;

struct run_call {
    const struct function *function;
    int64_t calls;
    int64_t bytes_sent, bytes_received; /* may be unknown in an imported run */
    int64_t messages, block_bytes;      /* the histogram's entries, and the sum of their sizes */
    double seconds, wait_seconds;
    struct run_size *sizes;
    size_t size_count;
    struct run_sample *samples; /* these three only in a record: merging makes them waiting */
    size_t sample_count;
    struct call_waits *waits;
};

enum profile_kind { PROFILE_RANK_0, PROFILE_LEAST, PROFILE_AVERAGE, PROFILE_MOST, PROFILE_COUNT };

/* One rank with its calls, which have no histograms. */
struct run_profile {
    struct rank rank;
    struct run_call *calls;
    size_t call_count;
};

/* An instruction of the program. */
struct code_place {
    const char *object; /* the path of the executable or library; NULL if there is no place */
    const char *build_id, *symbol;
    int64_t offset; /* from where the object was loaded */
};

enum { SITE_FRAMES = 3 };

/* Where a function is called, and from where that was. Its time comes from samples. */
struct run_site {
    const struct function *function;
    double seconds;
    struct code_place frames[SITE_FRAMES];
};

struct run_host {
    const char *name;
    int64_t ranks, first_rank;
    double mpi_fraction, least_mpi_fraction; /* over its ranks */
};

struct run_counter {
    const char *event;
    double value; /* summed over the recorded ranks */
};

struct run_setting {
    const char *name, *value;
};

/* How far a node's clock may be from another's, or from the scheduler's. */
enum { CLOCK_ERROR_SECONDS = 900 };

enum { RUN_ID_LENGTH = 16, SPREAD_POINTS = 101, TIMELINE_STEPS = 64 };

/* What only the records tell about the ranks' MPI time, and not the database. */
struct run_extras {
    struct run_profile *profiles[PROFILE_COUNT]; /* NULL if the records have no such rank */
    double spread[SPREAD_POINTS]; /* the percentiles of the ranks' MPI shares, from least to most */
    double timeline[TIMELINE_STEPS]; /* the MPI fraction in each step */
    size_t timeline_steps;
    double step_seconds;
    double busiest_timeline[TIMELINE_STEPS]; /* that of run.busiest_rank alone, or NaN */
    const char **record_ids;                 /* of its nodes */
    size_t record_count;
};

struct run {
#define METRIC(type, member, ...) metric_##type member;
#include "model/metrics.def"
    struct run_call *calls;
    size_t call_count;
    struct run_nccl *nccl; /* in the order of their functions */
    size_t nccl_count;
    struct run_counter *counters;
    size_t counter_count;
    struct run_site
        *sites; /* the most time first; these and the hosts are stored, but not loaded */
    size_t site_count;
    struct run_host *hosts;
    size_t host_count;
    struct run_setting *settings; /* not in the database */
    size_t setting_count;
    struct run_extras *extras; /* or NULL */
    bool is_unloaded;          /* it was read from records that are not loaded yet */
    struct pool pool;          /* holds all that the run points to */
};

/* Everything in it is unknown. */
struct run *run_new(void);
/* Takes NULL. */
void run_free(struct run *run);

/* Sets a figure from an integer of a record. -1 makes it unknown, whatever its type. */
void run_set(struct run *run, const struct metric *metric, int64_t value);

/* Puts the call with the most time first, and equal ones in the order of their names. */
void run_sort_calls(struct run_call *calls, size_t count);

static inline bool function_sends(const struct function *function)
{
    return function->role == ROLE_SEND || function->role == ROLE_SENDRECV;
}

/* "single" and so on; NULL if unknown. */
const char *thread_level_name(int64_t level);

/* The share of a run that `part` of its time in MPI makes up. Time in MPI is summed over threads,
 * so it cannot be divided by the run's length. `part` has the unit of `mpi_time`. */
static inline double mpi_share(double mpi_fraction, double mpi_time, double part)
{
    return mpi_time > 0 ? mpi_fraction * part / mpi_time : mpi_fraction * part;
}

static inline double run_share(const struct run *run, double seconds)
{
    return mpi_share(run->mpi_fraction, run->mpi_seconds, seconds);
}

/* From the rank's start to its end, pauses included. */
static inline int64_t rank_span_ns(const struct rank *rank)
{
    return rank->ns + rank->paused_ns;
}

/* A rank's time in MPI, for each of its threads. */
static inline double rank_mpi_ns(const struct rank *rank)
{
    return (double)rank->mpi_ns / (double)rank->threads;
}

static inline double rank_mpi_fraction(const struct rank *rank)
{
    return rank->ns > 0 ? rank_mpi_ns(rank) / (double)rank->ns : NAN;
}
