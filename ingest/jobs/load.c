#include "ingest/jobs/load.h"

#include <string.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "ingest/apps.h"
#include "ingest/jobs/csv.h"

enum {
    BATCH_RECORDS = 32768,
    BATCH_TEXT_BYTES = 4 << 20,
    RECORD_TEXT_BYTES = JOB_TEXTS * (JOB_LONGEST_TEXT + 1)
};

struct job_batch {
    struct job_record records[BATCH_RECORDS];
    size_t count;
    char text[BATCH_TEXT_BYTES];
    size_t text_used;
    struct progress progress;
    int64_t seen; /* the records that the progress counts */
};

struct job_loader *loader_open(const struct config *config, struct error *err)
{
    struct store *store = store_open(config_text(config, "site.db"), DB_CREATE, err);
    if (!store)
        return NULL;
    struct job_loader *loader = mem_alloc(1, sizeof *loader);
    loader->store = store;
    loader->archive = archive_new(config);
    loader->batch = mem_alloc(1, sizeof *loader->batch);
    loader->apps = apps_load(config, err);
    if (!loader->apps)
        notice("%s; new projects get no field until that is mended", err->text);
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

/* Only the records that change the database are archived, so loading twice adds nothing. */
static int store_batch(struct job_loader *loader, int64_t *outcomes, struct error *err)
{
    const struct job_batch *batch = loader->batch;
    struct text changes = {0};
    csv_add_header(&changes);
    int result = 0;
    for (size_t i = 0; i < batch->count && result == 0; i++) {
        enum job_outcome outcome = JOB_UNCHANGED;
        result = jobs_store(loader->store, &batch->records[i], &outcome, err);
        outcomes[outcome]++;
        if (outcome != JOB_UNCHANGED && loader->archive)
            csv_add_record(&changes, &batch->records[i]);
    }
    if (result == 0 && loader->archive && outcomes[JOB_ADDED] + outcomes[JOB_UPDATED] > 0 &&
        (archive_append(loader->archive, ARCHIVE_JOBS, changes.data, changes.length, NULL, err) <
             0 ||
         archive_sync(loader->archive, err) < 0))
        result = -1;
    text_free(&changes);
    return result;
}

static int commit_batch(struct job_loader *loader, struct error *err)
{
    struct store *store = loader->store;
    int64_t outcomes[JOB_OUTCOMES] = {0};
    if (!loader->batch->count)
        return 0;
    loader->failed = store_begin(store, err) < 0 || store_batch(loader, outcomes, err) < 0 ||
                     (loader->apps && apps_refresh(loader->apps, store->db, err) < 0) ||
                     store_commit(store, err) < 0;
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
    const char **texts[JOB_TEXTS] = {
        &copy->job_id, &copy->cluster, &copy->user,      &copy->project, &copy->partition,
        &copy->name,   &copy->state,   &copy->step_name, &copy->task,    &copy->leader};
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
    int64_t total = counts[JOB_ADDED] + counts[JOB_UPDATED] + counts[JOB_UNCHANGED];
    char *summary = mem_printf("%s job record%s: %s new, %s updated, %s unchanged",
                               format_count((double)total).text, total == 1 ? "" : "s",
                               format_count((double)counts[JOB_ADDED]).text,
                               format_count((double)counts[JOB_UPDATED]).text,
                               format_count((double)counts[JOB_UNCHANGED]).text);
    memset(counts, 0, sizeof loader->outcomes);
    return summary;
}

/* A sync leaves many small batches, so they share transactions. */
static int replay_batch(void *context, char *bytes, size_t length, int64_t place, struct error *err)
{
    (void)place;
    struct job_loader *loader = context;
    struct input input;
    struct job_reader reader = {.input = &input, .sink = add_to_batch, .context = loader};
    int result = input_from_memory(&input, bytes, length, "a batch of archived job records", err);
    if (result == 0)
        result = reader_run(&reader, err);
    if (result == 0 && reader.bad_rows)
        result = error_set(err, "the archive holds job records that cannot be read");
    input_close(&input);
    return result;
}

int jobs_rebuild(struct store *store, struct archive *archive, struct error *err)
{
    struct job_loader loader = {.store = store, .batch = mem_alloc(1, sizeof *loader.batch)};
    loader.batch->progress = progress_start("Loading job records", 0);
    int result = archive_scan(archive, ARCHIVE_JOBS, replay_batch, &loader, err);
    if (result == 0)
        result = commit_batch(&loader, err);
    progress_end(&loader.batch->progress);
    free(loader.batch);
    return result;
}
