/* Holds the parts that were read until their runs are ready, and then loads them.
 *
 * After any failure, clear the loader. The files are all still there to be given to it again. */
#pragma once

#include "ingest/load/transaction.h"

/* Start with only `to` set. */
struct loader {
    struct load_targets to;
    struct parts held; /* they wait for the rest of their run */
    size_t fresh_from; /* the first of `held` that came after the last flush */
    struct parts notes;
};

/* Drops all that it holds. */
void loader_clear(struct loader *loader);

/* Takes over a part or a note whose `file`, `changed` and `uid` are set. */
void loader_add(struct loader *loader, struct part *part);

/* Loads the notes, and the runs that are complete or whose parts are all `settled`, in one
 * transaction. Past a limit on memory, the parts of the owner who has the most count as settled. */
int loader_flush(struct loader *loader, struct error *err);
