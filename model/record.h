/* One file of the spool, checked and in memory: a node's record or a prolog's note.
 * docs/records.md explains the members. */
#pragma once

#include "base/error.h"
#include "model/ranges.h"
#include "model/refusal.h"
#include "model/run.h"

enum { RECORD_VERSION = 2, RECORD_ID_LENGTH = 32, RECORD_BYTES_LIMIT = 16 << 20 };

enum record_kind {
    RECORD_PART,
    RECORD_NOTE, /* has only `written_us`, `reason`, `uid`, and the run's user, cluster and job */
    RECORD_NEWER /* has only `version` */
};

struct record_timeline {
    int64_t started_us, step_ns;
    int64_t *rank_ns, *mpi_ns;
    size_t steps; /* 0 if there is none */
};

struct record {
    enum record_kind kind;
    int64_t version, sequence, written_us, uid, restart;
    const char *id, *reason, *launch, *host;
    struct run *run; /* what the node measured; its pool holds the record too */
    struct range *cpus;
    size_t cpu_range_count;
    struct rank *ranks; /* at least one, in rising order */
    size_t rank_count;
    struct run_profile *profiles;
    size_t profile_count;
    struct record_timeline timeline;
};

/* On failure, `refusal` tells the kind of fault. It is NULL for text that was accepted before,
 * which is not held to the limit on memory again. */
struct record *record_parse(const char *text, size_t length, enum refusal *refusal,
                            struct error *err);
/* Takes NULL. */
void record_free(struct record *record);
