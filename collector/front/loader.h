/* Finds out which MPI is in the process, and loads the back end for its ABI. */
#pragma once

#include "collector/common/route.h"

/* Reads the settings, and returns a back end that is attached to the MPI that `handle` finds (NULL
 * for the global scope). NULL if calls are only to be passed on. At most one call may succeed. */
const struct backend *loader_attach(void *handle);
