/* Copies of the records that ingest holds until their run has ended or settled. Only the daemon can
 * read the spool, so these are how others see a job that is still going.
 *
 * Each is a log of one record, with its run's id. Staff find all in the folder DB.unloaded, and
 * users find theirs among their other copies. */
#pragma once

#include "ingest/archive/copies.h"
#include "ingest/archive/removals.h"

/* `copies` may be NULL. It and `archive` must outlive the result. */
struct unloaded *unloaded_new(const struct config *config, const struct archive *archive,
                              struct copies *copies);
/* Leaves the files. Takes NULL. */
void unloaded_free(struct unloaded *unloaded);

/* Makes the files those of these runs' parts, whatever an earlier ingest has left. The census does
 * not depend on them, so trouble is only printed on stderr. */
void unloaded_update(struct unloaded *unloaded, const struct log *runs, size_t count);

/* Deletes the files that the removals cover. Write the removals first. */
int unloaded_remove(const struct config *config, const struct removals *removals,
                    struct error *err);

/* How many records that would be, or -1. */
int64_t unloaded_count_covered(const struct config *config, const struct removals *removals,
                               struct error *err);

struct unloaded_search {
    bool as_staff;      /* or else among the calling user's own copies */
    const char *user;   /* NULL for any */
    const char *needle; /* a text that the log must have; NULL for any */
    bool only_first;    /* of each run only its first record, which is enough to name it */
};

/* Visits the logs. What cannot be read is left out, with a notice: the loaded runs can be shown
 * without it, and a power cut may leave a damaged file until ingest starts. */
void unloaded_read(const struct config *config, struct unloaded_search search,
                   struct log_reader *reader);
