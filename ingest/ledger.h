/* The database's side of loading: it takes logs, and knows which parts it has already. Ingest and a
 * rebuild both write through it, which is why they give the same runs. */
#pragma once

#include "db/store.h"
#include "ingest/apps.h"
#include "ingest/log.h"

struct ledger {
    struct store *store;
    struct apps *apps;
    int64_t newest_us; /* of the records in the open transaction */
};

/* Makes the database if it is missing. `apps` must outlive the ledger. */
struct ledger *ledger_open(const char *path, struct apps *apps, struct error *err);
/* Takes NULL. */
void ledger_close(struct ledger *ledger);

/* The database holds all logs before this place in the archive. */
int ledger_archived_to(struct ledger *ledger, int64_t *place, struct error *err);

/* Ends what store_begin() began. An `archived_to` of -1 leaves that as it is. */
int ledger_commit(struct ledger *ledger, int64_t archived_to, struct error *err);

/* Stores the log's run or note, or withdraws its run. Doing so again changes nothing. */
int ledger_add(struct ledger *ledger, const struct log *log, struct error *err);

/* These return 1 for yes and 0 for no. */
int ledger_has_note(struct ledger *ledger, const struct log *log, struct error *err);
int ledger_has_run(struct ledger *ledger, const char *run_id, struct error *err);
/* Whether a snapshot of this part is stored; if so, gives its run's row and its sequence. */
int ledger_find_part(struct ledger *ledger, const struct part *part, int64_t *row,
                     int64_t *sequence, struct error *err);
/* Whether this user has a run in that row; if so, gives its id and the place of its log. */
int ledger_find_log(struct ledger *ledger, int64_t row, const char *user,
                    char run_id[RUN_ID_LENGTH + 1], int64_t *place, struct error *err);

/* Adds to `rows`, a map with int64_t keys, the stored runs that the part may belong to. Where it
 * overlaps a run that is ambiguous, it marks the part instead. */
int ledger_find_near(struct ledger *ledger, struct part *part, struct map *rows, struct error *err);

/* Loads the archive's logs from a place to its end, in transactions of its own, and gives how many
 * there were. After a failure or a kill, the same call completes the work. */
int ledger_replay(struct ledger *ledger, struct archive *archive, int64_t from, int64_t *count,
                  struct error *err);
