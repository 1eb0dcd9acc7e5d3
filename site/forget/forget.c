#include "site/forget/forget.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/format.h"
#include "db/backup.h"
#include "ingest/archive/unloaded.h"
#include "ingest/schedulers/archived.h"
#include "ingest/schedulers/load.h"
#include "reports/mail/history.h"
#include "site/forget/backups.h"
#include "site/forget/logs.h"
#include "site/forget/rows.h"

#define SQL(name) "site/forget/forget.sql#" name

struct forgetting {
    const struct config *config;
    const struct forget_request *request;
    struct archive *archive;
    struct apps *apps;
    struct run_index *index; /* NULL if it only looks */
    struct db *db;
    struct history *history;
    struct removals *removals;
    struct selection selection;
    int64_t messages, snapshots;
    bool was_restored; /* the database has data that an earlier removal covers */
};

/* Gives the id by which the job's runs know it, which the caller frees. */
static char *find_job(struct db *db, const struct removable *data, struct error *err)
{
    sqlite3_stmt *row = db_query(db, err, SQL("clusters"), "s", data->job_id);
    int found = db_step(db, row, err);
    if (found > 0 && !data->cluster && sqlite3_column_int(row, 0) > 1)
        found = error_set(err, "the clusters %s each have a job %s: choose one with --cluster",
                          db_column_text(row, 1), data->job_id);
    sqlite3_reset(row);
    if (found < 0)
        return NULL;
    row = db_query(db, err, SQL("raw_id"), "ss", data->job_id, data->cluster);
    if ((found = db_step(db, row, err)) < 0)
        return NULL;
    if (!found && strchr(data->job_id, '_'))
        notice("no job record has the task %s, so any runs of it that are loaded already stay: "
               "remove those with --run",
               data->job_id);
    char *id = g_strdup(found ? db_column_text(row, 0) : data->job_id);
    sqlite3_reset(row);
    return id;
}

/* A scheduler's ids start again in time, and the list cannot tell such jobs apart. */
static int check_one_owner(struct db *db, const struct removable *data, struct error *err)
{
    sqlite3_stmt *row = db_query(db, err, SQL("owners"), "ss", data->job_id, data->cluster);
    int result = db_step(db, row, err);
    if (result > 0 && sqlite3_column_int(row, 0) > 1)
        result = error_set(err, "the users %s each had a job %s: use --run or --user",
                           db_column_text(row, 1), data->job_id);
    sqlite3_reset(row);
    return MIN(result, 0);
}

/* A heterogeneous job's later components go with it. */
static int add_removal(struct forgetting *work, struct removable data, struct error *err)
{
    removals_set(work->removals, &data);
    sqlite3_stmt *rows =
        db_query(work->db, err, SQL("components"), "ss", data.job_id, data.cluster);
    int result;
    while ((result = db_step(work->db, rows, err)) > 0) {
        data.job_id = db_column_text(rows, 0);
        removals_set(work->removals, &data);
    }
    return result;
}

/* A user or a job is forgotten up to now, or up to its last record if a clock was ahead. */
static int select_data(struct forgetting *work, struct error *err)
{
    const struct removable *asked = work->request->data;
    struct selection *selection = &work->selection;
    bool is_first = asked && removals_are_none(work->removals);
    if (!is_first && selection_count(work->db, work->removals, selection, err) < 0)
        return -1;
    work->was_restored = !selection_is_empty(selection);
    if (!asked)
        return 0;
    struct removable data = *asked;
    g_autofree char *job_id = data.job_id ? find_job(work->db, &data, err) : NULL;
    if (data.job_id && (!(data.job_id = job_id) || check_one_owner(work->db, &data, err) < 0))
        return -1;
    data.time = asked->time ? MAX(asked->time, removals_limit(work->removals, &data)) : INT64_MAX;
    if (add_removal(work, data, err) < 0 ||
        selection_count(work->db, work->removals, selection, err) < 0)
        return -1;
    int64_t last = MAX(selection->runs.last, MAX(selection->jobs.last, selection->notes.last));
    if (!asked->time)
        data.time = MAX(last, (int64_t)clock_now()) + 1;
    return add_removal(work, data, err);
}

/* A message that still waits may tell of a removed run. The next one is written without it. */
static bool is_message_removed(void *context, const char *user, int64_t written, bool is_queued)
{
    const struct forgetting *work = context;
    return removals_cover(work->removals, &(struct removable){.user = user, .time = written}) ||
           (is_queued && map_find(&work->selection.users_with_runs, user, strlen(user)));
}

/* A record goes or stays with its attempt: it may lack the user or the start that decides that. */
static int is_job_removed(void *context, const struct job_record *job, struct error *err)
{
    const struct forgetting *work = context;
    const struct removable *asked = work->request->data;
    bool is_covered = loader_is_removed(work->removals, job);
    if (!is_covered && !map_find(&work->selection.job_ids, job->job_id, strlen(job->job_id)))
        return 0;
    if (is_covered && asked && asked->user && g_strcmp0(asked->user, job->user) == 0)
        return 1;
    int64_t row = jobs_find(work->index->store, job, err);
    if (row <= 0)
        return row < 0 ? -1 : is_covered;
    return selection_has_job(work->db, row, err);
}

static void print_selected(const struct selected *selected, const char *one, const char *many)
{
    if (!selected->count)
        return;
    printf("  %s %s", format_count((double)selected->count).text,
           selected->count == 1 ? one : many);
    if (selected->users > 1)
        printf(" of %s users", format_count((double)selected->users).text);
    if (selected->core_hours > 0)
        printf(", %s core-hours", format_number(selected->core_hours).text);
    if (selected->first < selected->last)
        printf(", from %s to %s", format_time(selected->first).text,
               format_time(selected->last).text);
    else if (selected->first)
        printf(", at %s", format_time(selected->first).text);
    putchar('\n');
}

static void print_selection(const struct forgetting *work, const char *heading)
{
    puts(heading);
    print_selected(&work->selection.runs, "run", "runs");
    print_selected(&work->selection.jobs, "job", "jobs");
    print_selected(&work->selection.notes, "note of a job that was not recorded",
                   "notes of jobs that were not recorded");
    print_selected(&(struct selected){.count = work->snapshots}, "record that is not loaded yet",
                   "records that are not loaded yet");
    print_selected(&(struct selected){.count = work->messages}, "message in the mail history",
                   "messages in the mail history");
    fflush(stdout);
}

/* Logs that the database lacks would be overlooked, and those that the archive lacks are elsewhere.
 */
static int check_archive(struct forgetting *work, struct error *err)
{
    int64_t loaded_to;
    int64_t end;
    const char *path = archive_path(work->archive);
    if (run_index_archived_to(work->index, &loaded_to, err) < 0 ||
        archive_end(work->archive, ARCHIVE_RUNS, &end, err) < 0)
        return -1;
    if (end > loaded_to)
        return error_set(
            err, "the database lacks runs of %s: let 'mpicensus ingest' load them first", path);
    if (end == 0 && loaded_to > 0)
        return error_set(err, "there is no archive in %s: name it with --archive", path);
    return 0;
}

static int remove_archived(struct forgetting *work, struct error *err)
{
    if (forget_logs(work->archive, work->db, work->removals, &work->selection, err) < 0)
        return -1;
    return archived_jobs_remove(work->archive, is_job_removed, work, err);
}

/* Only a new file is sure to hold no bytes of rows that were changed long ago. That is not worth
 * its time for a removal that names nobody. */
static int remove_selected(struct forgetting *work, struct error *err)
{
    const struct removable *data = work->request->data;
    bool renew_file =
        (data && data->user) || work->was_restored || removals_are_unfinished(work->archive);
    if (check_archive(work, err) < 0 || removals_mark_unfinished(work->archive, true, err) < 0)
        return -1;
    if (removals_write(work->removals, work->archive, err) < 0 || remove_archived(work, err) < 0 ||
        copies_remove(work->config, &work->selection.run_ids, err) < 0 ||
        unloaded_remove(work->config, work->removals, err) < 0 ||
        history_remove(work->history, is_message_removed, work, err) < 0 ||
        db_script(work->db, SQL("overwrite_deleted"), err) < 0 ||
        forget_rows(work->index, work->archive, &work->selection, err) < 0 ||
        (renew_file && database_drop_old_bytes(work->db, err) < 0))
        return error_set(err, "%s; the removal is unfinished, so run it again", err->text);
    return removals_mark_unfinished(work->archive, false, err);
}

static int mention_other_uses(struct forgetting *work, const char *user, struct error *err)
{
    int64_t count = 0;
    if (db_integer(work->db, db_query(work->db, err, SQL("other_uses"), "s", user), &count, err) <
        0)
        return -1;
    if (count)
        printf(
            "Other users' data stays. Paths and names in it that contain this user's name: %s.\n",
            format_count((double)count).text);
    return 0;
}

static int open_census(struct forgetting *work, struct error *err)
{
    const char *path = config_text(work->config, "site.db");
    bool writes = work->request->confirmed;
    if (!(work->db = db_open(path, DB_READ, err)) ||
        !(work->history = history_open(work->config, writes ? DB_WRITE : DB_READ, err)))
        return -1;
    if (!writes)
        return 0;
    db_close(g_steal_pointer(&work->db));
    if (!(work->apps = apps_load(work->config, err)) ||
        !(work->index = run_index_open(path, work->apps, err)))
        return -1;
    work->index->max_core_hours = config_number(work->config, "ingest.max_core_hours");
    work->db = work->index->store->db;
    /* With this lock, ingest and job syncs wait. */
    return store_begin(work->index->store, err);
}

static int forget(struct forgetting *work, struct error *err)
{
    const struct removable *data = work->request->data;
    if (open_census(work, err) < 0 || !(work->removals = removals_read(work->archive, err)) ||
        select_data(work, err) < 0 || selection_list(work->db, &work->selection, err) < 0 ||
        history_count(work->history, is_message_removed, work, &work->messages, err) < 0 ||
        (work->snapshots = unloaded_count_covered(work->config, work->removals, err)) < 0)
        return -1;
    bool is_empty = selection_is_empty(&work->selection) && !work->messages && !work->snapshots;
    if (is_empty)
        puts("The database and the mail history hold no such data.");
    else
        print_selection(work, work->request->confirmed ? "Removing:" : "This would remove:");
    if (!work->request->confirmed) {
        puts(is_empty
                 ? "With --yes, it is also taken out of the archive, and kept from loading later."
                 : "Nothing was changed. To remove it for good, add --yes.");
        return 0;
    }
    if (remove_selected(work, err) < 0)
        return -1;
    puts("None of it is left in the database, the archive, the users' copies or the mail history.");
    forget_list_backups(work->config, work->removals);
    return data && data->user ? mention_other_uses(work, data->user, err) : 0;
}

int forget_data(const struct config *config, const struct forget_request *request,
                struct error *err)
{
    struct forgetting work = {.config = config, .request = request, .archive = archive_new(config)};
    if (request->skip_damage)
        archive_skip_damage(work.archive);
    int result = 0;
    if (request->data || removals_last_made(work.archive) > 0 ||
        removals_are_unfinished(work.archive))
        result = forget(&work, err);
    else
        puts("site.retention is not set, so nothing expires.");
    selection_free(&work.selection);
    history_close(work.history);
    if (work.index)
        run_index_close(work.index);
    else
        db_close(work.db);
    removals_free(work.removals);
    apps_free(work.apps);
    archive_free(work.archive);
    return result;
}
