/* One file of the spool, checked and in memory: a node's record or a prolog's note.
 * docs/records.md explains the members. What was left out is NULL or -1, unless it counts as 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "db/run.h"
#include "ingest/pool.h"
#include "ingest/ranges.h"
#include "ingest/refusal.h"

enum { RECORD_VERSION = 1, RECORD_ID_LENGTH = 32, RECORD_BYTES_LIMIT = 16 << 20 };

enum record_kind {
    RECORD_PART,
    RECORD_NOTE, /* has only `written_us`, `reason`, the job's names and the user's */
    RECORD_NEWER /* has only `version` */
};

enum rank_state { RANK_RUNNING, RANK_FINALISED, RANK_EXITED, RANK_ABORTED };

struct record_rank {
    int64_t rank, state, started_us, ns, paused_ns, threads, mpi_ns;
    int64_t collective_ns, p2p_ns, rma_ns, io_ns, comm_ns;
    int64_t omp_threads, cpu_ns, peak_bytes;
};

struct record_size {
    unsigned bin, comm_bin;
    int64_t messages, ns;
};

struct record_sample {
    unsigned bin, comm_bin;
    int64_t key, comm_size, ranks, ns;
};

struct record_function {
    const struct function *function;
    int64_t calls, ns, sent, received, block_bytes;
    struct record_size *sizes;
    size_t size_count;
    struct record_sample *samples;
    size_t sample_count;
};

struct record_profile {
    const struct record_rank *rank;
    struct record_function *functions; /* without sizes or samples */
    size_t function_count;
};

struct record_timeline {
    int64_t started_us, step_ns;
    int64_t *rank_ns, *mpi_ns;
    size_t steps; /* 0 if there is none */
};

struct record_counter {
    const char *event;
    int64_t value;
};

struct record_setting {
    const char *name, *value;
};

struct record {
    struct pool pool; /* holds the record and all that it points to */
    enum record_kind kind;
    int64_t version, sequence, written_us, uid;
    const char *id, *user, *reason;
    const char *cluster, *job_id, *project, *partition, *launch;
    int64_t restart;
    const char *host, *executable, *script, *library, *library_version;
    int64_t world_size;
    enum thread_level thread_required, thread_provided;
    unsigned flags; /* of enum run_flag */
    double cores;   /* or NaN */
    struct range *cpus;
    size_t cpu_range_count;
    struct record_rank *ranks; /* at least one, in rising order */
    size_t rank_count;
    struct record_function *functions;
    size_t function_count;
    struct record_profile *profiles;
    size_t profile_count;
    int64_t local_bytes, remote_bytes;
    struct record_timeline timeline;
    struct record_counter *counters;
    size_t counter_count;
    struct record_setting *settings;
    size_t setting_count;
};

/* On failure, `refusal` tells the kind of fault. */
struct record *record_parse(const char *text, size_t length, enum refusal *refusal,
                            struct error *err);
/* Takes NULL. */
void record_free(struct record *record);

/* From the rank's start to its end, pauses included. */
static inline int64_t rank_span_ns(const struct record_rank *rank)
{
    return rank->ns + rank->paused_ns;
}
