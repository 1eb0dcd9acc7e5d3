/* For the loader's own files. */
#pragma once

#include "ingest/loader.h"

struct loader {
    struct loader_places places;
    struct parts held;
    size_t fresh_from; /* the first of `held` that came after the last flush */
    struct waiting_note *notes;
    size_t note_count, note_bytes;

    /* Within a transaction. */
    struct log_writer writer;
    struct log_finder finder;
    struct load_counts counts;
    int64_t first_place; /* of its first log; 0 before that */
    char **loaded_files;
    size_t loaded_file_count;
};

/* Writes a log to the archive and the database, and sets its place. */
int loader_write(struct loader *loader, struct log *log, struct error *err);

/* Its file goes when the transaction is committed. */
void loader_done_with(struct loader *loader, struct part *part);

/* Joins held parts that have the same owner and launch, with each other and with the stored runs,
 * and writes the runs that are ready. A part that needs no more holding loses its `file`. */
int loader_resolve(struct loader *loader, struct parts held, struct error *err);
