/* The ways to cut a row into its columns when nothing is escaped, so that a column of free text may
 * hold separators and line breaks. No other column holds either. */
#pragma once

#include "ingest/schedulers/columns.h"

/* Column i runs from the offset `starts[i]` to the byte before `starts[i + 1]`. Returns whether to
 * go on to the next split. */
typedef bool split_visitor(void *context, const size_t *starts);

/* Visits each split of the row's first `length` bytes. False if there are too many to try. */
bool splits_visit(const struct columns *columns, const char *row, size_t length, char separator,
                  split_visitor *visit, void *context);
