/* The loader's transaction: what goes into it, and the order in which it becomes safe. */
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "base/memory.h"
#include "ingest/loader_state.h"

enum { HELD_BYTES_LIMIT = 32 << 20, NOTE_BYTES_LIMIT = 16 << 20 };

struct waiting_note {
    char *user, *cluster, *file;
    struct record *record;
    struct text text;
};

static int write_batch(void *archive, const struct text *batch, struct error *err)
{
    return archive_append(archive, ARCHIVE_RUNS, batch->data, batch->length, NULL, err);
}

struct loader *loader_new(struct loader_places places)
{
    struct loader *loader = mem_alloc(1, sizeof *loader);
    loader->places = places;
    loader->writer = (struct log_writer){.write = write_batch, .context = places.archive};
    loader->finder = (struct log_finder){.archive = places.archive, .stash = places.stash};
    return loader;
}

static void forget_notes(struct loader *loader)
{
    for (size_t i = 0; i < loader->note_count; i++) {
        struct waiting_note *note = &loader->notes[i];
        free(note->user);
        free(note->cluster);
        free(note->file);
        record_free(note->record);
        text_free(&note->text);
    }
    loader->note_count = loader->note_bytes = 0;
}

void loader_free(struct loader *loader)
{
    if (!loader)
        return;
    parts_free(&loader->held);
    forget_notes(loader);
    free(loader->notes);
    for (size_t i = 0; i < loader->loaded_file_count; i++)
        free(loader->loaded_files[i]);
    free(loader->loaded_files);
    text_free(&loader->writer.batch);
    text_free(&loader->finder.batch);
    free(loader);
}

void loader_add_part(struct loader *loader, struct part *part)
{
    parts_add(&loader->held, part);
}

void loader_add_note(struct loader *loader, struct part_owner owner, struct record *note,
                     const struct text *text, char *file)
{
    struct waiting_note *waiting = MEM_APPEND(loader->notes, loader->note_count);
    waiting->user = mem_strdup(owner.user);
    waiting->cluster = mem_strdup(note->cluster ? note->cluster : owner.cluster);
    waiting->file = file;
    waiting->record = note;
    text_add_bytes(&waiting->text, text->data, text->length);
    loader->note_bytes += note->pool.bytes + text->length;
}

bool loader_is_full(const struct loader *loader)
{
    return stash_is_full(loader->places.stash) || loader->note_bytes >= NOTE_BYTES_LIMIT;
}

size_t loader_held(const struct loader *loader)
{
    return loader->held.count;
}

int loader_write(struct loader *loader, struct log *log, struct error *err)
{
    if (archive_next_place(loader->places.archive, ARCHIVE_RUNS, &log->place, err) < 0 ||
        log_write(&loader->writer, log, err) < 0)
        return -1;
    if (!loader->first_place)
        loader->first_place = log->place;
    return ledger_add(loader->places.ledger, log, err);
}

static void done_with_file(struct loader *loader, char **file)
{
    *MEM_APPEND(loader->loaded_files, loader->loaded_file_count) = *file;
    *file = NULL;
}

void loader_done_with(struct loader *loader, struct part *part)
{
    done_with_file(loader, &part->file);
}

static int write_notes(struct loader *loader, struct error *err)
{
    for (size_t i = 0; i < loader->note_count; i++) {
        struct waiting_note *note = &loader->notes[i];
        struct log log = {.owner = {note->user, note->cluster},
                          .note = note->record,
                          .note_text = note->text.data,
                          .note_length = note->text.length};
        int known = ledger_has_note(loader->places.ledger, &log, err);
        if (known < 0 || (!known && loader_write(loader, &log, err) < 0))
            return -1;
        loader->counts.notes += !known;
        loader->counts.duplicates += known;
        done_with_file(loader, &note->file);
    }
    forget_notes(loader);
    return 0;
}

/* Loading early does no harm, since a later part updates its run. */
static void relieve_memory(struct loader *loader)
{
    struct map bytes_by_owner = MAP_OF(size_t);
    size_t total = 0;
    size_t most = 0;
    uid_t heaviest = 0;
    for (size_t i = 0; i < loader->fresh_from; i++) {
        const struct part *part = loader->held.at[i];
        size_t *bytes = map_add(&bytes_by_owner, &part->uid, sizeof part->uid, NULL);
        total += part_bytes(part);
        *bytes += part_bytes(part);
        if (*bytes > most) {
            most = *bytes;
            heaviest = part->uid;
        }
    }
    map_free(&bytes_by_owner);
    for (size_t i = 0; i < loader->fresh_from && total > HELD_BYTES_LIMIT; i++)
        loader->held.at[i]->settled |= loader->held.at[i]->uid == heaviest;
}

static void mark_settled(struct loader *loader, struct settling settling)
{
    for (size_t i = 0; i < loader->held.count; i++) {
        struct part *part = loader->held.at[i];
        part->settled = settling.is_settled(settling.context, part);
    }
    relieve_memory(loader);
}

/* The held parts by owner and launch, for the launches with a new part or a settled one. */
static struct map changed_launches(const struct loader *loader)
{
    struct map launches = MAP_OF(struct parts);
    struct text key = {0};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < loader->held.count; i++) {
            struct part *part = loader->held.at[i];
            bool changed = part->settled || i >= loader->fresh_from;
            if (changed != (round == 0))
                continue;
            text_clear(&key);
            text_add_bytes(&key, &part->launch, sizeof part->launch);
            text_add(&key, part->user);
            struct parts *parts = changed ? map_add(&launches, key.data, key.length, NULL)
                                          : map_find(&launches, key.data, key.length);
            if (parts)
                parts_add(parts, part);
        }
    }
    text_free(&key);
    return launches;
}

/* The archive is safe on disk before the database, and the database before any file goes. */
static int commit(struct loader *loader, struct error *err)
{
    struct archive *archive = loader->places.archive;
    int64_t end = -1;
    if (loader->first_place &&
        (log_flush(&loader->writer, err) < 0 || archive_sync(archive, err) < 0 ||
         archive_end(archive, ARCHIVE_RUNS, &end, err) < 0))
        return -1;
    if (ledger_commit(loader->places.ledger, end, err) < 0)
        return -1;
    /* A file that stays is a duplicate at the next start. */
    for (size_t i = 0; i < loader->loaded_file_count; i++) {
        unlink(loader->loaded_files[i]);
        free(loader->loaded_files[i]);
    }
    loader->loaded_file_count = 0;
    struct load_counts *total = loader->places.counts;
    total->runs += loader->counts.runs;
    total->partial += loader->counts.partial;
    total->notes += loader->counts.notes;
    total->duplicates += loader->counts.duplicates;
    return 0;
}

static int transact(struct loader *loader, const struct map *launches, struct error *err)
{
    loader->counts = (struct load_counts){0};
    loader->first_place = 0;
    int result = store_begin(loader->places.ledger->store, err);
    if (result == 0)
        result = write_notes(loader, err);
    for (size_t i = 0; i < launches->count && result == 0; i++)
        result = loader_resolve(loader, *(struct parts *)map_value_at(launches, i), err);
    if (result == 0 && commit(loader, err) == 0)
        return 0;
    archive_abandon(loader->places.archive);
    store_rollback(loader->places.ledger->store);
    return -1;
}

static int keep_unloaded(struct loader *loader, struct error *err)
{
    struct parts *held = &loader->held;
    size_t kept = 0;
    for (size_t i = 0; i < held->count; i++) {
        if (held->at[i]->file)
            held->at[kept++] = held->at[i];
        else
            part_free(held->at[i]);
    }
    loader->fresh_from = held->count = kept;
    for (size_t i = 0; i < kept; i++)
        if (part_put_away(held->at[i], err) < 0)
            return -1;
    return 0;
}

int loader_flush(struct loader *loader, struct settling settling, struct error *err)
{
    mark_settled(loader, settling);
    struct map launches = changed_launches(loader);
    struct ledger *ledger = loader->places.ledger;
    int result = 0;
    if (launches.count || loader->note_count || apps_stale(ledger->apps, ledger->store->db))
        result = transact(loader, &launches, err);
    for (size_t i = 0; i < launches.count; i++)
        free(((struct parts *)map_value_at(&launches, i))->at);
    map_free(&launches);
    return result < 0 ? -1 : keep_unloaded(loader, err);
}
