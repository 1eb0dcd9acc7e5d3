/* Writes logs to the archive and the database together. The archive is safe on disk before the
 * database, and the database before any file of the spool is deleted. */
#pragma once

#include "ingest/archive/copies.h"
#include "ingest/archive/removals.h"
#include "ingest/load/run_index.h"
#include "ingest/spool/quarantine.h"

struct load_counts {
    int64_t runs, partial; /* written, and those among them that are partial */
    int64_t notes;
    int64_t duplicates; /* records that were loaded before, or that a later snapshot replaces */
    int64_t forgotten;  /* records that a removal covers */
};

/* Where records go. `copies` may be NULL. */
struct load_targets {
    struct run_index *index;
    struct archive *archive;
    struct part_cache *cache;
    struct quarantine *quarantine;
    struct copies *copies;
    struct load_counts counts; /* added to by each commit */
};

struct transaction {
    struct load_targets *to;
    struct load_counts counts; /* those of `to`, with what is not committed yet */
    struct log_writer writer;
    struct log_finder finder;
    int64_t first_place; /* of its first log; 0 before that */
    GPtrArray *loaded_files;
    struct removals *removals;
};

/* End it even if this fails. */
int transaction_begin(struct transaction *transaction, struct load_targets *to, struct error *err);
/* Commits if `result` is 0, and else rolls back. Returns 0 if it has committed. */
int transaction_end(struct transaction *transaction, int result, struct error *err);

/* Returns 1 if a removal covers the log, whose files are then deleted, and else 0. */
int transaction_drop_forgotten(struct transaction *transaction, const struct log *log,
                               struct error *err);

/* Writes a log, and sets its place. */
int transaction_write(struct transaction *transaction, struct log *log, struct error *err);

/* Gives the parts of a stored run. Returns 1 if the archive lacks its log; `err` then says why. */
int transaction_read(struct transaction *transaction, const char *run_id, int64_t place,
                     struct parts *parts, struct error *err);

/* Takes the part's `file`, and deletes it after the commit. */
void transaction_delete_file(struct transaction *transaction, struct part *part);
