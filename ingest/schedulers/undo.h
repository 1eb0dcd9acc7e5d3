/* Takes job records out again. What other records say of the same jobs stays. */
#pragma once

#include "base/map.h"
#include "ingest/schedulers/load.h"

/* Start with UNDO_START. */
struct undo {
    struct map records; /* by a hash of what they say */
    struct map ids;     /* of their jobs */
    int64_t found;      /* in the archive */
};

#define UNDO_START ((struct undo){MAP_OF(bool), MAP_OF(bool), 0})

/* A sink for the records, with the undo as `context`. */
int undo_add(void *context, const struct job_record *record, struct error *err);

/* Sets `found`, and unless the loader is on a dry run takes them out. After a failure or a kill,
 * the same undo completes the work. */
int undo_apply(struct undo *undo, struct job_loader *loader, struct error *err);

void undo_free(struct undo *undo);
