/* Another PMPI tool that is preloaded in front of the collector, and so sees the calls first.
 *
 * Its own MPI calls reach the collector just as the program's do. For a tool that leaves
 * communication alone, as Darshan does, the two can be kept apart. */
#pragma once

#include "collector/common/route.h"

/* An address in the code of the tool that starts or ends MPI in front of the collector, or NULL. */
const void *tool_address(void);

/* Whether there is a tool in front whose own calls cannot be told from the program's. */
bool tool_is_counted(void);

/* Keeps the calls of any other tool out of the counts. `handle` finds the MPI, as in scope.h. */
void tool_leave_out(const struct backend *backend, void *handle);
