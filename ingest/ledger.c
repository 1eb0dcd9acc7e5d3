#include "ingest/ledger.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/progress.h"
#include "ingest/match.h"
#include "ingest/merge.h"

enum { LOGS_PER_TRANSACTION = 10000, US_PER_SECOND = 1000000 };

static struct store_label label(void *apps, const char *path, const char *script)
{
    struct app_label found = apps_label(apps, path, script);
    return (struct store_label){found.app, found.field, found.identified};
}

struct ledger *ledger_open(const char *path, struct apps *apps, struct error *err)
{
    struct store *store = store_open(path, DB_CREATE, err);
    if (!store)
        return NULL;
    store->label = label;
    store->label_context = apps;
    struct ledger *ledger = mem_alloc(1, sizeof *ledger);
    *ledger = (struct ledger){.store = store, .apps = apps};
    return ledger;
}

void ledger_close(struct ledger *ledger)
{
    if (ledger)
        store_close(ledger->store);
    free(ledger);
}

int ledger_archived_to(struct ledger *ledger, int64_t *place, struct error *err)
{
    struct db *db = ledger->store->db;
    *place = 0;
    sqlite3_stmt *find = db_statement(db, "ingest/ledger.sql#archived_to", err);
    return db_integer(db, find, place, err) < 0 ? -1 : 0;
}

static int save_state(struct ledger *ledger, int64_t archived_to, struct error *err)
{
    struct db *db = ledger->store->db;
    /* A wrong clock must not make the census look fresh for years. */
    double newest = fmin((double)ledger->newest_us / US_PER_SECOND, clock_now());
    ledger->newest_us = 0;
    if (newest > 0 &&
        db_finish(db, db_query(db, err, "ingest/ledger.sql#set_newest", "d", newest), err) < 0)
        return -1;
    if (archived_to < 0)
        return 0;
    return db_finish(db, db_query(db, err, "ingest/ledger.sql#set_archived_to", "l", archived_to),
                     err);
}

int ledger_commit(struct ledger *ledger, int64_t archived_to, struct error *err)
{
    if (save_state(ledger, archived_to, err) == 0 &&
        apps_refresh(ledger->apps, ledger->store->db, err) == 0)
        return store_commit(ledger->store, err);
    store_rollback(ledger->store);
    return -1;
}

/* Binds the note's key to a statement. */
static sqlite3_stmt *note_query(struct ledger *ledger, const struct log *log, const char *name,
                                struct error *err)
{
    const struct record *note = log->note;
    int64_t user;
    int64_t cluster;
    if (store_name(ledger->store, log->owner.user, &user, err) < 0 ||
        store_name(ledger->store, log->owner.cluster, &cluster, err) < 0)
        return NULL;
    return db_query(ledger->store->db, err, name, "slll", note->job_id, cluster, user,
                    note->written_us / US_PER_SECOND);
}

int ledger_has_note(struct ledger *ledger, const struct log *log, struct error *err)
{
    int64_t unused;
    sqlite3_stmt *find = note_query(ledger, log, "ingest/ledger.sql#find_note", err);
    return db_integer(ledger->store->db, find, &unused, err);
}

static int add_note(struct ledger *ledger, const struct log *log, struct error *err)
{
    sqlite3_stmt *add = note_query(ledger, log, "ingest/ledger.sql#add_note", err);
    if (add)
        sqlite3_bind_text(add, sqlite3_bind_parameter_count(add), log->note->reason, -1,
                          SQLITE_STATIC);
    return db_finish(ledger->store->db, add, err);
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
        sqlite3_stmt *old =
            db_query(db, err, "ingest/ledger.sql#delete_launch", "lll", user, launch, row);
        if (db_finish(db, old, err) < 0)
            return -1;
    }
    if (part_is_whole(first))
        return 0;
    struct period period = parts_period(parts);
    sqlite3_stmt *add =
        db_query(db, err, "ingest/ledger.sql#add_launch", "llllli", user, launch, period.ended_us,
                 row, period.ended_us - period.started_us, first->ambiguous);
    return db_finish(db, add, err);
}

static int add_run(struct ledger *ledger, const struct log *log, struct error *err)
{
    struct db *db = ledger->store->db;
    struct run *run = merge_parts(log->parts, MERGE_FOR_DATABASE, err);
    if (!run)
        return -1;
    memcpy(run->id, log->run_id, sizeof run->id);
    run->log = log->place;
    int64_t row;
    int64_t user;
    int replaced = store_run(ledger->store, run, &row, err);
    run_free(run);
    if (replaced < 0 || store_name(ledger->store, log->owner.user, &user, err) < 0)
        return -1;
    for (size_t i = 0; i < log->parts.count; i++) {
        const struct part *part = log->parts.at[i];
        ledger->newest_us = MAX(ledger->newest_us, part->ended_us);
        sqlite3_stmt *add = db_query(db, err, "ingest/ledger.sql#add_part", "llll", user,
                                     part_key(part), part->sequence, row);
        if (db_finish(db, add, err) < 0)
            return -1;
    }
    return add_launch(db, log->parts, user, row, replaced, err);
}

int ledger_add(struct ledger *ledger, const struct log *log, struct error *err)
{
    if (log->note)
        return add_note(ledger, log, err);
    if (log->parts.count == 0)
        return store_delete_run(ledger->store, log->run_id, err);
    return add_run(ledger, log, err);
}

int ledger_has_run(struct ledger *ledger, const char *run_id, struct error *err)
{
    struct db *db = ledger->store->db;
    int64_t unused;
    return db_integer(db, db_query(db, err, "ingest/ledger.sql#find_id", "s", run_id), &unused,
                      err);
}

int ledger_find_part(struct ledger *ledger, const struct part *part, int64_t *row,
                     int64_t *sequence, struct error *err)
{
    struct db *db = ledger->store->db;
    int64_t user;
    if (store_name(ledger->store, part->user, &user, err) < 0)
        return -1;
    sqlite3_stmt *find =
        db_query(db, err, "ingest/ledger.sql#find_part", "ll", user, part_key(part));
    int found = db_step(db, find, err);
    if (found > 0) {
        *row = sqlite3_column_int64(find, 0);
        *sequence = sqlite3_column_int64(find, 1);
        sqlite3_reset(find);
    }
    return found;
}

int ledger_find_log(struct ledger *ledger, int64_t row, const char *user,
                    char run_id[RUN_ID_LENGTH + 1], int64_t *place, struct error *err)
{
    struct db *db = ledger->store->db;
    int64_t user_row;
    if (store_name(ledger->store, user, &user_row, err) < 0)
        return -1;
    sqlite3_stmt *find = db_query(db, err, "ingest/ledger.sql#find_log", "ll", row, user_row);
    int found = db_step(db, find, err);
    if (found > 0) {
        snprintf(run_id, RUN_ID_LENGTH + 1, "%s", db_column_text(find, 0));
        *place = sqlite3_column_int64(find, 1);
        sqlite3_reset(find);
    }
    return found;
}

int ledger_find_near(struct ledger *ledger, struct part *part, struct map *rows, struct error *err)
{
    struct db *db = ledger->store->db;
    int64_t user;
    if (store_name(ledger->store, part->user, &user, err) < 0)
        return -1;
    sqlite3_stmt *near = db_query(db, err, "ingest/ledger.sql#near_launches", "lll", user,
                                  (int64_t)part->launch, part->started_us - CLOCK_SKEW_US);
    int found;
    while ((found = db_step(db, near, err)) > 0) {
        int64_t row = sqlite3_column_int64(near, 0);
        bool ambiguous = sqlite3_column_int(near, 1);
        struct period run = {sqlite3_column_int64(near, 2), sqlite3_column_int64(near, 3)};
        if (ambiguous)
            part->ambiguous |= run.started_us <= part->ended_us && part->started_us <= run.ended_us;
        else if (run.started_us <= part->ended_us + CLOCK_SKEW_US)
            map_add(rows, &row, sizeof row, NULL);
    }
    return found;
}

struct replay {
    struct ledger *ledger;
    struct progress progress;
    int64_t count;
};

static int replay_log(void *context, struct log *log, struct error *err)
{
    struct replay *replay = context;
    if (ledger_add(replay->ledger, log, err) < 0)
        return -1;
    progress_update(&replay->progress, ++replay->count);
    if (replay->count % LOGS_PER_TRANSACTION != 0)
        return 0;
    return ledger_commit(replay->ledger, -1, err) < 0 ? -1
                                                      : store_begin(replay->ledger->store, err);
}

int ledger_replay(struct ledger *ledger, struct archive *archive, int64_t from, int64_t *count,
                  struct error *err)
{
    int64_t end;
    if (archive_end(archive, ARCHIVE_RUNS, &end, err) < 0 || store_begin(ledger->store, err) < 0)
        return -1;
    struct replay replay = {ledger, progress_start("Loading logs from the archive", 0), 0};
    struct log_reader reader = {.stash = stash_new(NULL), .visit = replay_log, .context = &replay};
    int result = archive_scan_from(archive, ARCHIVE_RUNS, from, log_read, &reader, err);
    log_reader_end(&reader);
    stash_free(reader.stash);
    progress_end(&replay.progress);
    *count = replay.count;
    if (result == 0)
        return ledger_commit(ledger, end, err);
    store_rollback(ledger->store);
    return -1;
}
