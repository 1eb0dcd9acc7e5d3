/* Adds up the parts of one run. docs/database.md defines the figures.
 *
 * It reads one record at a time, so its time is linear in the parts, and its memory grows only with
 * the nodes and, for the extras, the ranks. */
#pragma once

#include "ingest/part.h"

enum merge_depth { MERGE_FOR_DATABASE, MERGE_WITH_EXTRAS };

/* `parts` are one of match_parts()'s matches. The run has no id yet. */
struct run *merge_parts(struct parts parts, enum merge_depth depth, struct error *err);
