#include "base/map.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

struct map_entry {
    size_t key_length;
    max_align_t data[]; /* the value, then the key */
};

struct map_slot {
    uint64_t hash;
    struct map_entry *entry;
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
static uint64_t hash_key(const void *key, size_t length)
{
    return hash_bytes(key, length, (uintptr_t)mix);
}

static size_t key_offset(const struct map *map)
{
    return roundup(map->value_size, _Alignof(max_align_t));
}

static char *key_of(const struct map *map, const struct map_entry *entry)
{
    return (char *)entry->data + key_offset(map);
}

/* The key's slot, or the empty one where it would go. */
static struct map_slot *locate(const struct map *map, uint64_t hash, const void *key, size_t length)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->slot_count - 1)];
        if (!slot->entry || (slot->hash == hash && slot->entry->key_length == length &&
                             memcmp(key_of(map, slot->entry), key, length) == 0))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map_slot *old = map->slots;
    size_t old_count = map->slot_count;
    map->slot_count = old_count ? 2 * old_count : 16;
    map->slots = mem_alloc(map->slot_count, sizeof *map->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].entry)
            *locate(map, old[i].hash, key_of(map, old[i].entry), old[i].entry->key_length) = old[i];
    free(old);
}

void *map_find(const struct map *map, const void *key, size_t length)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = locate(map, hash_key(key, length), key, length)->entry;
    return entry ? entry->data : NULL;
}

void *map_add(struct map *map, const void *key, size_t length, bool *added)
{
    if (2 * map->count >= map->slot_count)
        grow(map);
    uint64_t hash = hash_key(key, length);
    struct map_slot *slot = locate(map, hash, key, length);
    if (added)
        *added = !slot->entry;
    if (!slot->entry) {
        struct map_entry *entry = mem_alloc(1, sizeof *entry + key_offset(map) + length + 1);
        entry->key_length = length;
        memcpy(key_of(map, entry), key, length);
        *slot = (struct map_slot){hash, entry};
        *MEM_APPEND(map->entries, map->count) = entry;
    }
    return slot->entry->data;
}

void *map_value_at(const struct map *map, size_t index)
{
    return map->entries[index]->data;
}

const void *map_key_at(const struct map *map, size_t index)
{
    return key_of(map, map->entries[index]);
}

void map_free(struct map *map)
{
    for (size_t i = 0; i < map->count; i++)
        free(map->entries[i]);
    free(map->entries);
    free(map->slots);
    *map = (struct map){.value_size = map->value_size};
}

void map_free_strings(struct map *map)
{
    for (size_t i = 0; i < map->count; i++)
        free(*(char **)map_value_at(map, i));
    map_free(map);
}
