#include "ingest/schedulers/load.h"

#include <string.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "ingest/apps/apps.h"
#include "ingest/archive/removals.h"
#include "ingest/schedulers/archived.h"
#include "ingest/schedulers/csv.h"

enum {
    BATCH_RECORDS = 32768,
    BATCH_TEXT_BYTES = 4 << 20,
    RECORD_TEXT_BYTES = JOB_TEXTS * (JOB_LONGEST_TEXT + 1) + JOB_LONGEST_NODE_LIST
};

struct job_batch {
    struct job_record records[BATCH_RECORDS];
    size_t count;
    char text[BATCH_TEXT_BYTES];
    size_t text_used;
    struct progress progress;
    int64_t seen; /* the records that the progress counts */
};

struct job_loader *loader_open(const struct config *config, enum db_mode mode, struct error *err)
{
    struct store *store = store_open(config_text(config, "site.db"), mode, err);
    if (!store)
        return NULL;
    struct job_loader *loader = g_malloc0(sizeof *loader);
    loader->store = store;
    loader->archive = archive_new(config);
    loader->batch = g_malloc0(sizeof *loader->batch);
    loader->apps = apps_load(config, err);
    if (!loader->apps)
        notice("%s; new projects get no field until that is fixed", err->text);
    return loader;
}

void loader_close(struct job_loader *loader)
{
    if (!loader)
        return;
    apps_free(loader->apps);
    archive_free(loader->archive);
    store_close(loader->store);
    free(loader->batch);
    free(loader);
}

bool loader_is_removed(const struct removals *removals, const struct job_record *job)
{
    int64_t time = job->started != JOB_UNKNOWN     ? job->started
                   : job->submitted != JOB_UNKNOWN ? job->submitted
                                                   : job->ended;
    struct removable data = {NULL, job->user, job->job_id, job->cluster, time, job->task};
    return removals_cover(removals, &data);
}

/* Only the records that change the database are archived, so loading twice adds nothing. */
static int store_batch(struct job_loader *loader, int64_t *outcomes, struct error *err)
{
    const struct job_batch *batch = loader->batch;
    g_autoptr(removal_list) removals = loader->archive ? removals_read(loader->archive, err) : NULL;
    if (loader->archive && !removals)
        return -1;
    g_autoptr(GString) changes = g_string_new(NULL);
    for (size_t i = 0; i < batch->count; i++) {
        const struct job_record *record = &batch->records[i];
        enum job_outcome outcome = JOB_FORGOTTEN;
        if ((!removals || !loader_is_removed(removals, record)) &&
            jobs_store(loader->store, record, &outcome, err) < 0)
            return -1;
        outcomes[outcome]++;
        if (outcome == JOB_UNCHANGED || outcome == JOB_FORGOTTEN || !loader->archive)
            continue;
        if (!changes->len)
            csv_add_header(changes);
        csv_add_record(changes, record);
    }
    if (!changes->len || loader->is_dry_run)
        return 0;
    if (archive_append(loader->archive, ARCHIVE_JOBS, changes->str, changes->len, NULL, err) < 0)
        return -1;
    return archive_sync(loader->archive, err);
}

static int end_batch(struct job_loader *loader, struct error *err)
{
    if (loader->is_dry_run)
        return 0;
    if (loader->apps && apps_refresh(loader->apps, loader->store->db, err) < 0)
        return -1;
    return store_commit(loader->store, err);
}

/* A dry run is one transaction that is never committed. */
static int commit_batch(struct job_loader *loader, struct error *err)
{
    struct store *store = loader->store;
    int64_t outcomes[JOB_OUTCOMES] = {0};
    if (!loader->batch->count)
        return 0;
    bool is_begun = !sqlite3_get_autocommit(store->db->handle);
    loader->failed = (!is_begun && store_begin(store, err) < 0) ||
                     store_batch(loader, outcomes, err) < 0 || end_batch(loader, err) < 0;
    loader->batch->count = 0;
    loader->batch->text_used = 0;
    if (loader->failed) {
        if (loader->archive)
            archive_abandon(loader->archive);
        store_rollback(store);
        return -1;
    }
    for (int outcome = 0; outcome < JOB_OUTCOMES; outcome++)
        loader->outcomes[outcome] += outcomes[outcome];
    return 0;
}

static int add_to_batch(void *context, const struct job_record *record, struct error *err)
{
    struct job_loader *loader = context;
    struct job_batch *batch = loader->batch;
    struct job_record *copy = &batch->records[batch->count++];
    *copy = *record;
    const char **texts[JOB_TEXTS] = {&copy->job_id,  &copy->cluster,   &copy->user,
                                     &copy->project, &copy->partition, &copy->name,
                                     &copy->state,   &copy->step_name, &copy->task,
                                     &copy->leader,  &copy->node_list, &copy->gpu_type};
    for (size_t i = 0; i < JOB_TEXTS; i++) {
        if (!*texts[i])
            continue;
        size_t size = strlen(*texts[i]) + 1;
        *texts[i] = memcpy(batch->text + batch->text_used, *texts[i], size);
        batch->text_used += size;
    }
    if (batch->count < BATCH_RECORDS && batch->text_used + RECORD_TEXT_BYTES <= BATCH_TEXT_BYTES)
        return 0;
    batch->seen += (int64_t)batch->count;
    progress_update(&batch->progress, batch->seen);
    return commit_batch(loader, err);
}

int loader_read(struct job_loader *loader, struct job_reader *reader, struct error *err)
{
    reader->sink = add_to_batch;
    reader->context = loader;
    loader->batch->seen = 0;
    loader->batch->progress = progress_start("Loading job records", 0);
    int result = reader_run(reader, err);
    if (commit_batch(loader, err) < 0)
        result = -1;
    progress_end(&loader->batch->progress);
    return result;
}

char *loader_summary(struct job_loader *loader)
{
    int64_t *counts = loader->outcomes;
    int64_t added = counts[JOB_ADDED] + counts[JOB_SHIFTED];
    int64_t total = added + counts[JOB_UPDATED] + counts[JOB_UNCHANGED] + counts[JOB_FORGOTTEN];
    GString *summary = g_string_new(NULL);
    g_string_printf(summary, "%s job record%s: %s new, %s updated, %s unchanged",
                    format_count((double)total).text, total == 1 ? "" : "s",
                    format_count((double)added).text,
                    format_count((double)counts[JOB_UPDATED]).text,
                    format_count((double)counts[JOB_UNCHANGED]).text);
    if (counts[JOB_FORGOTTEN])
        g_string_append_printf(summary, ", %s left out as forgotten",
                               format_count((double)counts[JOB_FORGOTTEN]).text);
    memset(counts, 0, sizeof loader->outcomes);
    return g_string_free(summary, FALSE);
}

/* A sync leaves many small batches, so they share transactions. */
int jobs_rebuild(struct store *store, struct archive *archive, struct error *err)
{
    struct job_loader loader = {.store = store, .batch = g_malloc0(sizeof *loader.batch)};
    loader.batch->progress = progress_start("Loading job records", 0);
    int result = archived_jobs_read(archive, add_to_batch, &loader, err);
    if (result == 0)
        result = commit_batch(&loader, err);
    progress_end(&loader.batch->progress);
    free(loader.batch);
    return result;
}
