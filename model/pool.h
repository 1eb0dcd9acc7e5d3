/* Memory that is taken piece by piece and given back at once. Start with `struct pool p = {0}`. */
#pragma once

#include <stddef.h>

struct pool {
    struct pool_block *block; /* the newest */
    char *next;
    size_t room;
    size_t bytes; /* held from the system */
};

/* Not zeroed; aligned for any pointer, integer or double. */
void *pool_take(struct pool *pool, size_t bytes) __attribute__((returns_nonnull));
void *pool_zeroed(struct pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
void *pool_copy(struct pool *pool, const void *data, size_t bytes) __attribute__((returns_nonnull));
/* Gives NULL for NULL. */
char *pool_strdup(struct pool *pool, const char *string);

/* Leaves the pool empty and ready for use. */
void pool_free(struct pool *pool);
