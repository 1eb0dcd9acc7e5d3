#include "ingest/load/transaction.h"

#include <unistd.h>

static int write_batch(void *archive, const GString *batch, struct error *err)
{
    return archive_append(archive, ARCHIVE_RUNS, batch->str, batch->len, NULL, err);
}

int transaction_begin(struct transaction *transaction, struct load_targets *to, struct error *err)
{
    *transaction = (struct transaction){
        .to = to,
        .counts = to->counts,
        .writer = {.write = write_batch, .context = to->archive, .batch = g_string_new(NULL)},
        .finder = {.archive = to->archive, .cache = to->cache, .batch = g_string_new(NULL)},
        .loaded_files = g_ptr_array_new_with_free_func(free)};
    if (store_begin(to->index->store, err) < 0)
        return -1;
    /* A removal is added under the database's lock, which is now ours. */
    transaction->removals = removals_read(to->archive, err);
    return transaction->removals ? 0 : -1;
}

static int commit(struct transaction *transaction, struct error *err)
{
    struct archive *archive = transaction->to->archive;
    int64_t end = -1;
    if (transaction->first_place &&
        (log_flush(&transaction->writer, err) < 0 || archive_sync(archive, err) < 0 ||
         archive_end(archive, ARCHIVE_RUNS, &end, err) < 0))
        return -1;
    if (run_index_commit(transaction->to->index, end, err) < 0)
        return -1;
    /* If this fails, the file is recognised as a duplicate at the next start. */
    for (size_t i = 0; i < transaction->loaded_files->len; i++)
        unlink(transaction->loaded_files->pdata[i]);
    transaction->to->counts = transaction->counts;
    return 0;
}

int transaction_end(struct transaction *transaction, int result, struct error *err)
{
    if (result == 0)
        result = commit(transaction, err);
    if (result < 0) {
        archive_abandon(transaction->to->archive);
        store_rollback(transaction->to->index->store);
    }
    g_string_free(transaction->writer.batch, TRUE);
    g_string_free(transaction->finder.batch, TRUE);
    g_ptr_array_unref(transaction->loaded_files);
    removals_free(transaction->removals);
    return result;
}

int transaction_drop_forgotten(struct transaction *transaction, const struct log *log,
                               struct error *err)
{
    int covered = removals_cover_log(transaction->removals, log, err);
    if (covered <= 0)
        return covered;
    for (size_t i = 0; i < log->parts.count; i++) {
        transaction->counts.forgotten += log->parts.at[i]->file != NULL;
        if (log->parts.at[i]->file)
            transaction_delete_file(transaction, log->parts.at[i]);
    }
    return 1;
}

int transaction_write(struct transaction *transaction, struct log *log, struct error *err)
{
    if (archive_next_place(transaction->to->archive, ARCHIVE_RUNS, &log->place, err) < 0 ||
        log_write(&transaction->writer, log, err) < 0)
        return -1;
    if (!transaction->first_place)
        transaction->first_place = log->place;
    return run_index_add(transaction->to->index, log, err);
}

int transaction_read(struct transaction *transaction, const char *run_id, int64_t place,
                     struct parts *parts, struct error *err)
{
    /* A log of this transaction may not have reached the file yet. */
    bool recent = transaction->first_place && place >= transaction->first_place;
    if (recent && log_flush(&transaction->writer, err) < 0)
        return -1;
    if (log_find(&transaction->finder, run_id, place, parts, err) == 0)
        return 0;
    return part_cache_has_failed(transaction->to->cache) ? -1 : 1;
}

void transaction_delete_file(struct transaction *transaction, struct part *part)
{
    g_ptr_array_add(transaction->loaded_files, g_steal_pointer(&part->file));
}
