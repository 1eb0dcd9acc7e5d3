/* `jobs import`: loads files of job records, and says what came of each. */
#pragma once

#include "base/config.h"

/* `paths` ends with NULL; "-" is the standard input, and a folder stands for the files in it.
 * `fields` names the columns of files with no header, or is NULL. Returns 1 if some row or file was
 * bad, which it has then said on stderr; the others are loaded all the same. */
int jobs_import(const struct config *config, char *const *paths, const char *fields,
                struct error *err);
