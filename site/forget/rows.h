/* Deletes the selected rows from the database, with the names that only they used. */
#pragma once

#include "ingest/load/run_index.h"
#include "site/forget/selection.h"

/* Call it within a transaction, which it commits. */
int forget_rows(struct run_index *index, struct archive *archive, const struct selection *selection,
                struct error *err);
