/* The runs that the held parts would make if they were loaded now. */
#pragma once

#include "ingest/archive/unloaded.h"
#include "ingest/load/run_index.h"

/* Gives each run the id that it is to have, and brings the copies up to date. Trouble is only
 * printed on stderr. */
void held_runs_copy(struct unloaded *unloaded, struct run_index *index, struct parts held);
