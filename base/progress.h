/* One line of progress on stderr. It shows only on a terminal, and only for work that takes long.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *label; /* "Loading records" */
    int64_t total;     /* 0 if unknown; may change on the way */
    double started, due;
    bool shown;
};

struct progress progress_start(const char *label, int64_t total);
/* Cheap enough to call for every item. */
void progress_update(struct progress *progress, int64_t done);
/* Takes the line away. */
void progress_end(struct progress *progress);
