#include "ingest/load/loader.h"

#include "base/map.h"
#include "ingest/load/launch.h"

enum { HELD_BYTES_LIMIT = 32 << 20 };

void loader_clear(struct loader *loader)
{
    parts_free(&loader->held);
    parts_free(&loader->notes);
    loader->fresh_from = 0;
}

void loader_add(struct loader *loader, struct part *part)
{
    parts_add(part->rank_count ? &loader->held : &loader->notes, part);
}

static int load_note(struct transaction *transaction, struct part *note, struct error *err)
{
    struct log log = {.owner = {note->user, note->cluster}, .parts = {&note, 1}};
    int dropped = transaction_drop_forgotten(transaction, &log, err);
    if (dropped != 0)
        return MIN(dropped, 0);
    int known = run_index_has_note(transaction->to->index, &log, err);
    if (known < 0 || (!known && transaction_write(transaction, &log, err) < 0))
        return -1;
    transaction->counts.notes += !known;
    transaction->counts.duplicates += known;
    transaction_delete_file(transaction, note);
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

/* The held parts by owner and launch, for the launches with a new part or a settled one. */
static struct map changed_launches(const struct loader *loader)
{
    struct map launches = MAP_OF(struct parts);
    g_autoptr(GString) key = g_string_new(NULL);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < loader->held.count; i++) {
            struct part *part = loader->held.at[i];
            bool changed = part->settled || i >= loader->fresh_from;
            if (changed != (round == 0))
                continue;
            g_string_truncate(key, 0);
            g_string_append_len(key, (const char *)&part->launch, sizeof part->launch);
            g_string_append(key, part->user);
            struct parts *parts = changed ? map_add(&launches, key->str, key->len, NULL)
                                          : map_find(&launches, key->str, key->len);
            if (parts)
                parts_add(parts, part);
        }
    }
    return launches;
}

static int load(struct loader *loader, const struct map *launches, struct error *err)
{
    struct transaction transaction;
    int result = transaction_begin(&transaction, &loader->to, err);
    for (size_t i = 0; i < loader->notes.count && result == 0; i++)
        result = load_note(&transaction, loader->notes.at[i], err);
    parts_free(&loader->notes);
    for (size_t i = 0; i < launches->count && result == 0; i++)
        result = launch_load(&transaction, *(struct parts *)map_value_at(launches, i), err);
    return transaction_end(&transaction, result, err);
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
        if (part_move_to_disk(held->at[i], err) < 0)
            return -1;
    return 0;
}

int loader_flush(struct loader *loader, struct error *err)
{
    relieve_memory(loader);
    struct map launches = changed_launches(loader);
    struct run_index *index = loader->to.index;
    int result = 0;
    if (launches.count || loader->notes.count || apps_stale(index->apps, index->store->db))
        result = load(loader, &launches, err);
    for (size_t i = 0; i < launches.count; i++)
        free(((struct parts *)map_value_at(&launches, i))->at);
    map_free(&launches);
    return result < 0 ? -1 : keep_unloaded(loader, err);
}
