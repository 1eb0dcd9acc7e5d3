/* Writes job records in the plain CSV that `jobs import` reads, which is also the archive's form.
 */
#pragma once

#include "base/text.h"
#include "db/jobs.h"

void csv_add_header(GString *out);
/* For a record as a reader gives it: reading the row again gives the same. */
void csv_add_record(GString *out, const struct job_record *record);
