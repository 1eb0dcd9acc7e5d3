/* Where the other parts of this installation are. They are found from the running program, so the
 * build folder works like an installed tree, and either can be moved. */
#pragma once

#include "base/error.h"

/* The absolute path of a file named from the folder above the program's, such as
 * "lib/libmpicensus.so". Fails if it is not there. The caller frees it. */
char *install_find(const char *name, struct error *err);

/* The collector. */
char *install_collector(struct error *err);
