/* What must hold in a record that comes from the spool. docs/records.md has the same list.
 *
 * A record that is in the archive is not checked again, so that it always opens. */
#pragma once

#include "model/record.h"

/* NULL if the record's figures can all be true, and otherwise what is wrong with them. */
const char *invariants_broken(const struct record *record);

/* The same for its dates. `now` is in UTC epoch seconds. */
const char *invariants_broken_by_clock(const struct record *record, double now);
