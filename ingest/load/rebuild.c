#include "ingest/load/rebuild.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "db/backup.h"
#include "ingest/load/run_index.h"
#include "ingest/lock.h"
#include "ingest/ownership.h"
#include "ingest/schedulers/load.h"

enum { DB_MODE = 0640 };

struct rebuild {
    const char *path;
    char *draft_path;
    struct archive *archive;
    struct apps *apps;
    double max_core_hours;
    int lock;
    struct db *old; /* NULL if there is none yet */
    struct run_index *draft;
};

static void remove_database(const char *path)
{
    db_remove_logs(path);
    unlink(path);
}

/* A mistyped path to the archive must not result in an empty database. */
static int check_archive(struct archive *archive, struct error *err)
{
    for (enum archive_stream stream = 0; stream < ARCHIVE_STREAMS; stream++) {
        int64_t end;
        if (archive_end(archive, stream, &end, err) < 0)
            return -1;
        if (end > 0)
            return 0;
    }
    return error_set(err, "there is no archive in %s: name it with --archive",
                     archive_path(archive));
}

/* Its write lock keeps job records from coming in while the archive is read. */
static int hold_old(struct rebuild *rebuild, struct error *err)
{
    if (access(rebuild->path, F_OK) < 0 && errno == ENOENT)
        return 0;
    struct error cause;
    if (!(rebuild->old = db_open(rebuild->path, DB_WRITE, &cause)))
        return error_set(err, "%s; to replace it, move it away first", cause.text);
    return db_begin(rebuild->old, err);
}

static int count(struct db *db, struct rebuilt *counts, struct error *err)
{
    sqlite3_stmt *row = db_statement(db, "ingest/load/rebuild.sql#counts", err);
    if (db_step(db, row, err) < 0)
        return -1;
    counts->runs = sqlite3_column_int64(row, 0);
    counts->jobs = sqlite3_column_int64(row, 1);
    sqlite3_reset(row);
    return 0;
}

static int build_draft(struct rebuild *rebuild, struct rebuilt *counts, struct error *err)
{
    remove_database(rebuild->draft_path);
    owned_file(rebuild->draft_path, DB_MODE);
    if (!(rebuild->draft = run_index_open(rebuild->draft_path, rebuild->apps, err)))
        return -1;
    rebuild->draft->max_core_hours = rebuild->max_core_hours;
    struct store *store = rebuild->draft->store;
    int64_t logs;
    if (db_script(store->db, "ingest/load/rebuild.sql#hurry", err) < 0 ||
        jobs_rebuild(store, rebuild->archive, err) < 0 ||
        run_index_replay(rebuild->draft, rebuild->archive, 0, &logs, err) < 0)
        return -1;
    return count(store->db, counts, err);
}

static int count_losses(struct rebuild *rebuild, struct rebuilt *counts, struct error *err)
{
    struct db *db = rebuild->draft->store->db;
    g_autofree char *old = file_absolute(rebuild->path);
    if (db_finish(db, db_query(db, err, "ingest/load/rebuild.sql#attach", "s", old), err) < 0)
        return -1;
    sqlite3_stmt *row = db_statement(db, "ingest/load/rebuild.sql#losses", err);
    if (db_step(db, row, err) < 0)
        return -1;
    counts->lost_runs = sqlite3_column_int64(row, 0);
    counts->lost_core_hours = sqlite3_column_double(row, 1);
    counts->first_lost = sqlite3_column_int64(row, 2);
    counts->last_lost = sqlite3_column_int64(row, 3);
    counts->older_runs = sqlite3_column_int64(row, 4);
    counts->lost_jobs = sqlite3_column_int64(row, 5);
    sqlite3_reset(row);
    return db_script(db, "ingest/load/rebuild.sql#detach", err);
}

/* What the archive has lost is now only in the old database. An earlier such copy may hold other
 * losses, so it is not replaced. */
static int keep_losses(struct rebuild *rebuild, struct rebuilt *counts, struct error *err)
{
    struct error cause;
    if (rebuild->old && count_losses(rebuild, counts, &cause) < 0)
        notice("%s; the new database cannot be compared with it", cause.text);
    if (!counts->lost_runs && !counts->older_runs && !counts->lost_jobs)
        return 0;
    for (int number = 1; !counts->kept || access(counts->kept, F_OK) == 0; number++) {
        free(counts->kept);
        counts->kept = g_strdup_printf("%s" REBUILD_KEPT "%d", rebuild->path, number);
    }
    return backup_database(rebuild->path, counts->kept, err);
}

/* One transaction replaces all its pages, so its readers, its owner and its modes all stay. */
static int install(struct rebuild *rebuild, struct error *err)
{
    owned_file(rebuild->path, DB_MODE);
    if (rebuild->old)
        db_rollback(rebuild->old);
    else if (!(rebuild->old = db_open(rebuild->path, DB_CREATE, err)))
        return -1;
    sqlite3 *draft = rebuild->draft->store->db->handle;
    sqlite3_backup *copy = sqlite3_backup_init(rebuild->old->handle, "main", draft, "main");
    if (!copy)
        return db_error(rebuild->old, err);
    int code = sqlite3_backup_step(copy, -1);
    sqlite3_backup_finish(copy);
    if (code != SQLITE_DONE)
        return error_set(err, "cannot replace %s: %s", rebuild->path, sqlite3_errstr(code));
    return 0;
}

int rebuild_database(const struct config *config, bool skip_damage, struct rebuilt *counts,
                     struct error *err)
{
    struct rebuild rebuild = {.path = config_text(config, "site.db"), .lock = -1};
    *counts = (struct rebuilt){0};
    rebuild.draft_path = g_strdup_printf("%s.rebuilding", rebuild.path);
    rebuild.archive = archive_new(config);
    rebuild.max_core_hours = config_number(config, "ingest.max_core_hours");
    if (skip_damage)
        archive_skip_damage(rebuild.archive);
    bool done = check_archive(rebuild.archive, err) == 0 &&
                (rebuild.apps = apps_load(config, err)) &&
                (rebuild.lock = lock_take(rebuild.path, err)) >= 0 &&
                hold_old(&rebuild, err) == 0 && build_draft(&rebuild, counts, err) == 0 &&
                keep_losses(&rebuild, counts, err) == 0 && install(&rebuild, err) == 0;
    run_index_close(rebuild.draft);
    db_close(rebuild.old);
    if (rebuild.lock >= 0) {
        remove_database(rebuild.draft_path);
        close(rebuild.lock);
    }
    apps_free(rebuild.apps);
    archive_free(rebuild.archive);
    free(rebuild.draft_path);
    return done ? 0 : -1;
}
