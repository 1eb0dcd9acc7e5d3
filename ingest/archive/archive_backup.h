/* Keeps a copy of the archive up to date, while others write to the archive. */
#pragma once

#include "ingest/archive/archive.h"

struct copied {
    int64_t files, unchanged_files, bytes;
};

/* Copies the files that are new or changed. A damaged file replaces no copy, and is a failure. */
int archive_back_up(struct archive *archive, const char *folder, struct copied *copied,
                    struct error *err);
