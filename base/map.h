/* A GHashTable from keys of any bytes to values of one size. It adds what GLib lacks: it keeps
 * copies of both, and lists them in the order in which they came. Start with MAP_OF(type). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    size_t value_size;
    size_t count;
    struct map_entry **entries;
    GHashTable *table;
};

#define MAP_OF(type) ((struct map){.value_size = sizeof(type)})

/* The value's address, or NULL. */
void *map_find(const struct map *map, const void *key, size_t length);

/* The value's address, which never moves; a new key gets a zeroed one. `added` may be NULL. */
void *map_add(struct map *map, const void *key, size_t length, bool *added)
    __attribute__((returns_nonnull));

/* For an index below `count`. A key is aligned for any type, and has a NUL after it. */
void *map_value_at(const struct map *map, size_t index);
const void *map_key_at(const struct map *map, size_t index);

/* Leaves the map empty and ready for use. */
void map_free(struct map *map);
/* The same for a MAP_OF(char *) that owns its strings. */
void map_free_strings(struct map *map);

/* The same on every machine and in every release; not fit for secrets. */
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);
