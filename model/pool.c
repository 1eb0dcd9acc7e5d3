#include "model/pool.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { LEAST_BLOCK = 4 << 10, MOST_BLOCK = 64 << 10 };

struct pool_block {
    struct pool_block *older;
    int64_t data[];
};

void *pool_take(struct pool *pool, size_t bytes)
{
    bytes = roundup(MAX(bytes, 1), sizeof(int64_t));
    if (bytes > pool->room) {
        size_t usual = MIN(MAX(pool->bytes, LEAST_BLOCK), MOST_BLOCK);
        pool->room = MAX(bytes, usual);
        struct pool_block *block = g_malloc(sizeof *block + pool->room);
        block->older = pool->block;
        pool->block = block;
        pool->next = (char *)block->data;
        pool->bytes += pool->room;
    }
    void *piece = pool->next;
    pool->next += bytes;
    pool->room -= bytes;
    return piece;
}

void *pool_zeroed(struct pool *pool, size_t count, size_t size)
{
    return memset(pool_take(pool, count * size), 0, count * size);
}

void *pool_copy(struct pool *pool, const void *data, size_t bytes)
{
    void *copy = pool_take(pool, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *pool_strdup(struct pool *pool, const char *string)
{
    return string ? pool_copy(pool, string, strlen(string) + 1) : NULL;
}

void pool_free(struct pool *pool)
{
    while (pool->block) {
        struct pool_block *older = pool->block->older;
        free(pool->block);
        pool->block = older;
    }
    *pool = (struct pool){0};
}
