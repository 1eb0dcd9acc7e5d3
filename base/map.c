#include "base/map.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

struct map_entry {
    const void *key;
    size_t key_length;
    max_align_t value[]; /* the copy of the key follows it */
};

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    uint64_t hash = mix(seed + length + 1);
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(sizeof word, length - at));
        hash = mix(hash ^ le64toh(word));
    }
    return hash;
}

/* Seeded by a randomised address, so that nobody can choose names that collide. */
static guint hash_entry(const void *pointer)
{
    const struct map_entry *entry = pointer;
    return (guint)hash_bytes(entry->key, entry->key_length, (uintptr_t)mix);
}

static gboolean same_key(const void *a, const void *b)
{
    const struct map_entry *left = a;
    const struct map_entry *right = b;
    return left->key_length == right->key_length &&
           memcmp(left->key, right->key, left->key_length) == 0;
}

void *map_find(const struct map *map, const void *key, size_t length)
{
    struct map_entry *entry =
        map->count ? g_hash_table_lookup(map->table, &(struct map_entry){key, length}) : NULL;
    return entry ? entry->value : NULL;
}

void *map_add(struct map *map, const void *key, size_t length, bool *added)
{
    void *value = map_find(map, key, length);
    if (added)
        *added = !value;
    if (value)
        return value;
    if (!map->table)
        map->table = g_hash_table_new_full(hash_entry, same_key, g_free, NULL);
    size_t key_offset = roundup(map->value_size, _Alignof(max_align_t));
    struct map_entry *entry = g_malloc0(sizeof *entry + key_offset + length + 1);
    entry->key = memcpy((char *)entry->value + key_offset, key, length);
    entry->key_length = length;
    g_hash_table_add(map->table, entry);
    *MEM_APPEND(map->entries, map->count) = entry;
    return entry->value;
}

void *map_value_at(const struct map *map, size_t index)
{
    return map->entries[index]->value;
}

const void *map_key_at(const struct map *map, size_t index)
{
    return map->entries[index]->key;
}

void map_free(struct map *map)
{
    if (map->table)
        g_hash_table_destroy(map->table);
    free(map->entries);
    *map = (struct map){.value_size = map->value_size};
}

void map_free_strings(struct map *map)
{
    for (size_t i = 0; i < map->count; i++)
        free(*(char **)map_value_at(map, i));
    map_free(map);
}
