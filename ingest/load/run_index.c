#include "ingest/load/run_index.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "db/cap.h"
#include "model/match.h"
#include "model/merge.h"

#define SQL(name) "ingest/load/run_index.sql#" name

enum { LOGS_PER_TRANSACTION = 10000 };

static struct store_label label(void *apps, const char *path, const char *script)
{
    struct app_label found = apps_label(apps, path, script);
    return (struct store_label){found.app, found.field, found.identified};
}

struct run_index *run_index_open(const char *path, struct apps *apps, struct error *err)
{
    struct store *store = store_open(path, DB_CREATE, err);
    if (!store)
        return NULL;
    store->label = label;
    store->label_context = apps;
    struct run_index *index = g_malloc0(sizeof *index);
    *index = (struct run_index){.store = store, .apps = apps};
    return index;
}

void run_index_close(struct run_index *index)
{
    if (index)
        store_close(index->store);
    free(index);
}

int run_index_archived_to(struct run_index *index, int64_t *place, struct error *err)
{
    struct db *db = index->store->db;
    *place = 0;
    sqlite3_stmt *find = db_statement(db, SQL("archived_to"), err);
    return db_integer(db, find, place, err) < 0 ? -1 : 0;
}

static int save_state(struct run_index *index, int64_t archived_to, struct error *err)
{
    struct db *db = index->store->db;
    /* A record dated in the future must not make `status` report fresh data for years. */
    double newest = fmin((double)index->newest_us / G_USEC_PER_SEC, clock_now());
    index->newest_us = 0;
    if (newest > 0 && db_finish(db, db_query(db, err, SQL("set_newest"), "d", newest), err) < 0)
        return -1;
    if (archived_to < 0)
        return 0;
    return db_finish(db, db_query(db, err, SQL("set_archived_to"), "l", archived_to), err);
}

int run_index_commit(struct run_index *index, int64_t archived_to, struct error *err)
{
    if (save_state(index, archived_to, err) == 0 &&
        cap_set_limit(index->store->db, index->max_core_hours, err) == 0 &&
        apps_refresh(index->apps, index->store->db, err) == 0)
        return store_commit(index->store, err);
    store_rollback(index->store);
    return -1;
}

static sqlite3_stmt *note_query(struct run_index *index, const struct log *log, const char *name,
                                struct error *err)
{
    const struct record *note = part_record(log->parts.at[0], err);
    int64_t user;
    int64_t cluster;
    if (!note || store_name(index->store, log->owner.user, &user, err) < 0 ||
        store_name(index->store, log->owner.cluster, &cluster, err) < 0)
        return NULL;
    return db_query(index->store->db, err, name, "sllls", note->run->job_id, cluster, user,
                    note->written_us / G_USEC_PER_SEC, note->reason);
}

int run_index_has_note(struct run_index *index, const struct log *log, struct error *err)
{
    int64_t unused;
    return db_integer(index->store->db, note_query(index, log, SQL("find_note"), err), &unused,
                      err);
}

static int64_t part_key(const struct part *part)
{
    return (int64_t)hash_bytes(part->id, RECORD_ID_LENGTH, 0);
}

static int add_launch(struct db *db, struct parts parts, int64_t user, int64_t row, bool replaced,
                      struct error *err)
{
    const struct part *first = parts.at[0];
    int64_t launch = (int64_t)first->launch;
    if (replaced) {
        sqlite3_stmt *old = db_query(db, err, SQL("delete_launch"), "lll", user, launch, row);
        if (db_finish(db, old, err) < 0)
            return -1;
    }
    if (part_is_whole(first))
        return 0;
    struct period period = parts_period(parts);
    sqlite3_stmt *add =
        db_query(db, err, SQL("add_launch"), "llllli", user, launch, period.ended_us, row,
                 period.ended_us - period.started_us, first->ambiguous);
    return db_finish(db, add, err);
}

static int add_run(struct run_index *index, const struct log *log, struct error *err)
{
    struct db *db = index->store->db;
    struct run *run = merge_parts(log->parts, log->run_id, err);
    if (!run)
        return -1;
    run->log = log->place;
    int64_t row;
    int64_t user;
    int replaced = store_run(index->store, run, &row, err);
    bool imported = run->flags & RUN_IMPORTED;
    run_free(run);
    /* An imported run's parts are not listed, so no record of a spool can join or replace them. */
    if (replaced < 0 || imported)
        return MIN(replaced, 0);
    if (store_name(index->store, log->owner.user, &user, err) < 0)
        return -1;
    for (size_t i = 0; i < log->parts.count; i++) {
        const struct part *part = log->parts.at[i];
        index->newest_us = MAX(index->newest_us, part->ended_us);
        sqlite3_stmt *add =
            db_query(db, err, SQL("add_part"), "llll", user, part_key(part), part->sequence, row);
        if (db_finish(db, add, err) < 0)
            return -1;
    }
    return add_launch(db, log->parts, user, row, replaced, err);
}

int run_index_add(struct run_index *index, const struct log *log, struct error *err)
{
    if (log->parts.count == 0)
        return store_delete_run(index->store, log->run_id, err);
    return *log->run_id
               ? add_run(index, log, err)
               : db_finish(index->store->db, note_query(index, log, SQL("add_note"), err), err);
}

int run_index_has_run(struct run_index *index, const char *run_id, struct error *err)
{
    struct db *db = index->store->db;
    int64_t unused;
    return db_integer(db, db_query(db, err, SQL("find_id"), "s", run_id), &unused, err);
}

int run_index_has_other_run(struct run_index *index, const struct log *log, struct error *err)
{
    struct db *db = index->store->db;
    struct period period = parts_period(log->parts);
    sqlite3_stmt *find =
        db_query(db, err, SQL("find_other"), "ssll", log->run_id, log->owner.user,
                 period.started_us - CLOCK_SKEW_US, period.ended_us + CLOCK_SKEW_US);
    int64_t unused;
    return db_integer(db, find, &unused, err);
}

int run_index_find_part(struct run_index *index, const struct part *part, int64_t *row,
                        int64_t *sequence, struct error *err)
{
    struct db *db = index->store->db;
    int64_t user;
    if (store_name(index->store, part->user, &user, err) < 0)
        return -1;
    sqlite3_stmt *find = db_query(db, err, SQL("find_part"), "ll", user, part_key(part));
    int found = db_step(db, find, err);
    if (found > 0) {
        *row = sqlite3_column_int64(find, 0);
        *sequence = sqlite3_column_int64(find, 1);
        sqlite3_reset(find);
    }
    return found;
}

int run_index_find_log(struct run_index *index, int64_t row, const char *user,
                       char run_id[RUN_ID_LENGTH + 1], int64_t *place, struct error *err)
{
    struct db *db = index->store->db;
    int64_t user_row;
    if (store_name(index->store, user, &user_row, err) < 0)
        return -1;
    sqlite3_stmt *find = db_query(db, err, SQL("find_log"), "ll", row, user_row);
    int found = db_step(db, find, err);
    if (found > 0) {
        snprintf(run_id, RUN_ID_LENGTH + 1, "%s", db_column_text(find, 0));
        *place = sqlite3_column_int64(find, 1);
        sqlite3_reset(find);
    }
    return found;
}

int run_index_find_near(struct run_index *index, struct part *part, struct map *rows,
                        struct error *err)
{
    struct db *db = index->store->db;
    int64_t user;
    if (store_name(index->store, part->user, &user, err) < 0)
        return -1;
    sqlite3_stmt *near = db_query(
        db, err, SQL("near_launches"), "llllll", user, (int64_t)part->launch, part->started_us,
        part->ended_us, (int64_t)CLOCK_SKEW_US, part->hinted ? CLOCK_ERROR_US : CLOCK_SKEW_US);
    int found;
    while ((found = db_step(db, near, err)) > 0) {
        int64_t row = sqlite3_column_int64(near, 0);
        bool ambiguous = sqlite3_column_int(near, 1);
        struct period run = {sqlite3_column_int64(near, 2), sqlite3_column_int64(near, 3)};
        if (ambiguous)
            part->ambiguous |= run.started_us <= part->ended_us && part->started_us <= run.ended_us;
        else
            map_add(rows, &row, sizeof row, NULL);
    }
    return found;
}

struct replay {
    struct run_index *index;
    struct progress progress;
    int64_t count;
};

static int replay_log(void *context, struct log *log, struct error *err)
{
    struct replay *replay = context;
    if (run_index_add(replay->index, log, err) < 0)
        return -1;
    progress_update(&replay->progress, ++replay->count);
    if (replay->count % LOGS_PER_TRANSACTION != 0)
        return 0;
    return run_index_commit(replay->index, -1, err) < 0 ? -1
                                                        : store_begin(replay->index->store, err);
}

int run_index_replay(struct run_index *index, struct archive *archive, int64_t from, int64_t *count,
                     struct error *err)
{
    int64_t end;
    if (archive_end(archive, ARCHIVE_RUNS, &end, err) < 0 || store_begin(index->store, err) < 0)
        return -1;
    struct replay replay = {index, progress_start("Loading logs from the archive", 0), 0};
    struct log_reader reader = {
        .cache = part_cache_new(NULL), .visit = replay_log, .context = &replay};
    int result = archive_scan_from(archive, ARCHIVE_RUNS, from, log_read, &reader, err);
    log_reader_end(&reader);
    part_cache_free(reader.cache);
    progress_end(&replay.progress);
    *count = replay.count;
    if (result == 0)
        return run_index_commit(index, end, err);
    store_rollback(index->store);
    return -1;
}

int run_index_catch_up(struct run_index *index, struct archive *archive, struct error *err)
{
    int64_t loaded_to;
    int64_t end;
    int64_t logs;
    const char *path = archive_path(archive);
    /* Under the write lock, no other writer is between its two commits. */
    bool failed = store_begin(index->store, err) < 0 ||
                  run_index_archived_to(index, &loaded_to, err) < 0 ||
                  archive_end(archive, ARCHIVE_RUNS, &end, err) < 0;
    store_rollback(index->store);
    if (failed)
        return -1;
    if (end < loaded_to)
        notice("%s lacks logs of runs that the database has: a rebuild would lose them", path);
    if (end <= loaded_to)
        return 0;
    if (run_index_replay(index, archive, loaded_to, &logs, err) < 0)
        return error_context(err, "cannot catch up with the archive");
    notice("loaded from %s the logs that the database lacked: %s", path,
           format_count((double)logs).text);
    return 0;
}
