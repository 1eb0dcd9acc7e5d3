/* Where bad files go: a folder for each kind of fault, with NAME.reason beside each file. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/config.h"
#include "model/refusal.h"

struct quarantine {
    char *path;    /* the caller frees it */
    int64_t count; /* put there by this process */
    int said;      /* files named on stderr; it stops at a limit until this is set to 0 */
};

struct quarantine quarantine_of(const struct config *config);

/* Takes a file out of the spool's way, and says so. What it cannot move or copy stays in the spool,
 * under a name that no scan takes. A link or a FIFO leaves only its reason. */
void quarantine_put(struct quarantine *quarantine, const char *path, enum refusal refusal,
                    const char *cause);

/* Gives the number of files of one kind, or -1 if the folder may not be read. It calls `visit` with
 * the owner of each that came after `since`, in UTC epoch seconds. */
int64_t quarantine_count(const struct quarantine *quarantine, enum refusal refusal, double since,
                         void (*visit)(void *context, uid_t owner), void *context);
