/* A copy of each user's recent logs, which only that user can read.
 *
 * They are in ingest.user_logs, in a folder named by the uid. The daemon's account owns it all, and
 * a POSIX ACL lets the one user in. Where that cannot be set, no copy is made. */
#pragma once

#include "base/config.h"
#include "base/map.h"
#include "ingest/archive/log.h"

/* NULL if the settings ask for no copies. */
struct copies *copies_new(const struct config *config);
/* Takes NULL. */
void copies_free(struct copies *copies);

/* Adds, replaces or withdraws the copy of a run whose records had this owner. The census does not
 * depend on a copy, so trouble is only printed on stderr. */
void copies_put(struct copies *copies, uid_t owner, const struct log *log);

/* The same for a file of another name, which is the caller's to delete. Gives its path, which the
 * caller frees, or NULL if it was not made. */
char *copies_put_named(struct copies *copies, uid_t owner, const struct log *log, const char *name);

/* Deletes the copies past the limits of age and count. Call it after every pass. */
void copies_trim(struct copies *copies);

/* Deletes every user's copies of the runs whose ids are keys of the map. */
int copies_remove(const struct config *config, const struct map *run_ids, struct error *err);

/* Visits the calling user's copies, or only that of `reader->wanted`. */
int copies_read(const struct config *config, struct log_reader *reader, struct error *err);
