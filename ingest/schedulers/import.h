/* `jobs import`: loads files of job records, and says what came of each. */
#pragma once

#include "base/config.h"

struct import_options {
    const char *fields; /* the columns of files with no header, or NULL */
    bool dry_run;
    bool undo; /* takes the files' records out instead */
};

/* `paths` ends with NULL; "-" is the standard input, and a folder stands for the files in it.
 * Returns 1 if some row or file was bad, which it has then printed on stderr; the others are loaded
 * all the same. */
int jobs_import(const struct config *config, char *const *paths,
                const struct import_options *options, struct error *err);
