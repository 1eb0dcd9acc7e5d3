/* The log of a run, as the archive and the users' copies hold it: a line of JSON that names the run
 * and its verified owner, and then each record on an indented line. docs/ingest.md has the format.
 *
 * A later log replaces one with the same run id, and one without records withdraws the run. A log
 * without a run id holds a note. */
#pragma once

#include "base/text.h"
#include "ingest/archive/archive.h"
#include "model/part.h"

struct log {
    char run_id[RUN_ID_LENGTH + 1];
    struct part_owner owner;
    struct parts parts; /* one of match_parts()'s matches, or a note, or none */
    int64_t place;      /* of the archive's batch in which it starts */
};

/* Collects logs into batches of whole lines. Start with only the first two members set. */
struct log_writer {
    int (*write)(void *context, const GString *batch, struct error *err);
    void *context;
    GString *batch; /* the caller frees it */
};

/* The log starts in the batch that is open at the call. */
int log_write(struct log_writer *writer, const struct log *log, struct error *err);
/* Ends the open batch, unless it is empty. */
int log_flush(struct log_writer *writer, struct error *err);

/* It may take the parts, and leave `log->parts` empty. Returns 0 or -1. */
typedef int log_visitor(void *context, struct log *log, struct error *err);

/* Start with only the first four members set. */
struct log_reader {
    struct part_cache *cache;
    const char *wanted; /* a run id to read only that log, or NULL for all */
    log_visitor *visit;
    void *context;
    struct log log;
    struct pool names;
    bool ambiguous;
    int64_t missing; /* records that the open log still lacks */
};

/* Visits the logs that end in this batch. It fits archive_scan(), with a reader as `context`. */
int log_read(void *context, char *bytes, size_t length, int64_t place, struct error *err);
void log_reader_end(struct log_reader *reader);
/* Reads only a log's first line, into `log` and `missing`. They last until log_reader_end(). */
int log_read_head(struct log_reader *reader, const char *line, size_t length, struct error *err);

/* Finds single logs in the archive. Start with only the first two members set. */
struct log_finder {
    struct archive *archive;
    struct part_cache *cache;
    GString *batch; /* the last one read; the caller frees it */
    int64_t place, next_place;
};

/* Gives the parts of the run whose log starts at `place`. */
int log_find(struct log_finder *finder, const char *run_id, int64_t place, struct parts *parts,
             struct error *err);
