/* How ingest is doing, for `mpicensus status`. It only looks, so it works beside the daemon. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/config.h"
#include "db/db.h"

struct reason_count {
    char *reason; /* one word, such as "truncated"; docs/ingest.md lists them */
    int64_t count;
};

/* A count is -1 where its folder may not be read, and a time NaN where there is none. */
struct ingest_health {
    bool daemon_running;   /* an ingest holds this database's lock */
    int64_t backlog;       /* records in the spools that are not read yet */
    double oldest_waiting; /* when the oldest of those was written, in UTC epoch seconds */
    int64_t settling;      /* records that are read, and wait for the rest of their run */
    int64_t newer_format;  /* records that wait for a newer release */
    double newest_record;  /* when the newest loaded record was written */
    int64_t quarantined;
    struct reason_count *reasons; /* the most common first */
    size_t reason_count;
    /* The same two without what one user can cause: they count only the files of `status.recent`,
     * and leave out those of the ordinary user who has the most. */
    int64_t recent_newer_format, recent_quarantined;
    char *failure; /* see lock_failure() */
};

int ingest_health_read(const struct config *config, struct db *db, struct ingest_health *health,
                       struct error *err);
void ingest_health_free(struct ingest_health *health);
