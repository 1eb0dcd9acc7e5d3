/* The database as an index of the archive: it takes logs, and knows which parts it has already.
 * Ingest and a rebuild both write through it, which is why they give the same runs. */
#pragma once

#include "db/store.h"
#include "ingest/apps/apps.h"
#include "ingest/archive/log.h"

struct run_index {
    struct store *store;
    struct apps *apps;
    double max_core_hours; /* the setting; whoever opens the index sets it */
    int64_t newest_us;     /* of the records in the open transaction */
};

/* Makes the database if it is missing. `apps` must outlive the index. */
struct run_index *run_index_open(const char *path, struct apps *apps, struct error *err);
/* Takes NULL. */
void run_index_close(struct run_index *index);

/* The database holds all logs before this place in the archive. */
int run_index_archived_to(struct run_index *index, int64_t *place, struct error *err);

/* Ends what store_begin() began. An `archived_to` of -1 leaves that as it is. */
int run_index_commit(struct run_index *index, int64_t archived_to, struct error *err);

/* Stores the log's run or note, or withdraws its run. Doing so again changes nothing. */
int run_index_add(struct run_index *index, const struct log *log, struct error *err);

/* These return 1 for yes and 0 for no. */
int run_index_has_note(struct run_index *index, const struct log *log, struct error *err);
int run_index_has_run(struct run_index *index, const char *run_id, struct error *err);
/* Whether a run has the log's id that is not an earlier state of the same run. It only reads. */
int run_index_has_other_run(struct run_index *index, const struct log *log, struct error *err);
/* Whether a snapshot of this part is stored; if so, gives its run's row and its sequence. */
int run_index_find_part(struct run_index *index, const struct part *part, int64_t *row,
                        int64_t *sequence, struct error *err);
/* Whether this user has a run in that row; if so, gives its id and the place of its log. */
int run_index_find_log(struct run_index *index, int64_t row, const char *user,
                       char run_id[RUN_ID_LENGTH + 1], int64_t *place, struct error *err);

/* Adds to `rows`, a map with int64_t keys, the stored runs that the part may belong to. Where it
 * overlaps a run that is ambiguous, it marks the part instead. */
int run_index_find_near(struct run_index *index, struct part *part, struct map *rows,
                        struct error *err);

/* Loads the archive's logs from a place to its end, in transactions of its own, and gives how many
 * there were. After a failure or a kill, the same call completes the work. */
int run_index_replay(struct run_index *index, struct archive *archive, int64_t from, int64_t *count,
                     struct error *err);

/* Replays what the database lacks, and says so. The archive is ahead after a kill between the two
 * commits, or a restore from a backup. */
int run_index_catch_up(struct run_index *index, struct archive *archive, struct error *err);
