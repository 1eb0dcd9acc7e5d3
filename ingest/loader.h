/* Holds the parts that were read until their runs are ready, and then writes each run to the
 * archive and the database. A file is deleted only when both hold what it had.
 *
 * After any failure, free the loader. The files are all still there for a new one to be given. */
#pragma once

#include "ingest/copies.h"
#include "ingest/ledger.h"
#include "ingest/quarantine.h"

struct load_counts {
    int64_t runs, partial; /* written, and those among them that are partial */
    int64_t notes;
    int64_t duplicates; /* records that were loaded before, or that a later snapshot replaces */
};

/* All of these must outlive the loader. `copies` may be NULL. */
struct loader_places {
    struct ledger *ledger;
    struct archive *archive;
    struct stash *stash;
    struct quarantine *quarantine;
    struct copies *copies;
    struct load_counts *counts; /* added to by each commit */
};

struct loader *loader_new(struct loader_places places);
/* Takes NULL. */
void loader_free(struct loader *loader);

/* Takes over a part whose `file`, `changed` and `uid` are set. */
void loader_add_part(struct loader *loader, struct part *part);
/* Takes over `note` and `file`. */
void loader_add_note(struct loader *loader, struct part_owner owner, struct record *note,
                     const struct text *text, char *file);

/* True once enough has been added for a transaction. */
bool loader_is_full(const struct loader *loader);
/* The parts that wait for the rest of their run. */
size_t loader_held(const struct loader *loader);

/* Tells whether a part has waited long enough for the rest of its run. */
struct settling {
    bool (*is_settled)(void *context, const struct part *part);
    void *context;
};

/* Loads the notes and the runs that are complete or settled, in one transaction. Past a limit on
 * memory, it also takes for settled the parts of the owner who has the most. */
int loader_flush(struct loader *loader, struct settling settling, struct error *err);
