#include "ingest/spool/backlog.h"

#include <stddef.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "model/pool.h"

/* A million files with the collector's names take 64 MB. */
enum { BYTES_LIMIT = 72 << 20, FILES_FOR_ANYBODY = 256 };
/* A file costs about as much to open and delete as this many bytes do to read. */
enum { TURN_BYTES = 256 << 10, FILE_BYTES = 2048 };

struct queue {
    struct waiting_file **files;
    size_t count, taken;
    int64_t credit; /* bytes left of its turn; a large file is paid off over several */
    bool overflowed;
};

struct backlog {
    struct pool pool;
    struct map queues; /* by owner */
    int64_t count, listed;
    struct queue **turns; /* those with files left */
    size_t turn_count, turn;
    bool started;
};

struct backlog *backlog_new(void)
{
    struct backlog *backlog = g_malloc0(sizeof *backlog);
    backlog->queues = MAP_OF(struct queue);
    return backlog;
}

void backlog_free(struct backlog *backlog)
{
    for (size_t i = 0; i < backlog->queues.count; i++)
        free(((struct queue *)map_value_at(&backlog->queues, i))->files);
    map_free(&backlog->queues);
    pool_free(&backlog->pool);
    free(backlog->turns);
    free(backlog);
}

void backlog_add(struct backlog *backlog, uint16_t spool, const char *name,
                 const struct stat *status)
{
    struct queue *queue = map_add(&backlog->queues, &status->st_uid, sizeof status->st_uid, NULL);
    backlog->count++;
    size_t bytes = backlog->pool.bytes + (size_t)backlog->listed * sizeof(struct waiting_file *);
    if (bytes > BYTES_LIMIT && queue->count >= FILES_FOR_ANYBODY) {
        queue->overflowed = true;
        return;
    }
    size_t size = strlen(name) + 1;
    struct waiting_file *file =
        pool_take(&backlog->pool, offsetof(struct waiting_file, name) + size);
    file->modified_ns =
        (int64_t)((uint32_t)status->st_mtime) * 1000000000 + status->st_mtim.tv_nsec;
    file->spool = spool;
    memcpy(file->name, name, size);
    *MEM_APPEND(queue->files, queue->count) = file;
    backlog->listed++;
}

int64_t backlog_count(const struct backlog *backlog)
{
    return backlog->count;
}

bool backlog_has_all(const struct backlog *backlog)
{
    return backlog->listed == backlog->count;
}

static int by_age(const void *left, const void *right)
{
    const struct waiting_file *a = *(struct waiting_file *const *)left;
    const struct waiting_file *b = *(struct waiting_file *const *)right;
    return (a->modified_ns > b->modified_ns) - (a->modified_ns < b->modified_ns);
}

static void start(struct backlog *backlog)
{
    backlog->started = true;
    for (size_t i = 0; i < backlog->queues.count; i++) {
        struct queue *queue = map_value_at(&backlog->queues, i);
        qsort(queue->files, queue->count, sizeof(struct waiting_file *), by_age);
        *MEM_APPEND(backlog->turns, backlog->turn_count) = queue;
    }
}

const struct waiting_file *backlog_take(struct backlog *backlog)
{
    if (!backlog->started)
        start(backlog);
    while (backlog->turn_count) {
        backlog->turn %= backlog->turn_count;
        struct queue *queue = backlog->turns[backlog->turn];
        if (queue->taken == queue->count) {
            backlog->turns[backlog->turn] = backlog->turns[--backlog->turn_count];
        } else if (queue->credit > 0) {
            queue->credit -= FILE_BYTES;
            return queue->files[queue->taken++];
        } else {
            queue->credit += TURN_BYTES;
            backlog->turn++;
        }
    }
    return NULL;
}

void backlog_charge(struct backlog *backlog, int64_t bytes)
{
    backlog->turns[backlog->turn]->credit -= bytes;
}

bool backlog_has_owner(const struct backlog *backlog, uid_t uid)
{
    const struct queue *queue = map_find(&backlog->queues, &uid, sizeof uid);
    return queue && (queue->taken < queue->count || queue->overflowed);
}
