#include "model/part.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

enum { FULL_BYTES = 32 << 20, MOST_BYTES = 40 << 20, BLOCK_BYTES = 4096, MALLOC_BYTES = 16 };

struct part_cache {
    char *folder;
    size_t in_memory; /* bytes */
    int fd;
    bool failed;
    off_t end;
    size_t in_file; /* parts */
    GString *fetched_text;
    struct record *fetched_record;
};

struct part_cache *part_cache_new(const char *folder)
{
    struct part_cache *cache = g_malloc0(sizeof *cache);
    cache->fetched_text = g_string_new(NULL);
    cache->folder = g_strdup(folder ? folder : g_get_tmp_dir());
    cache->fd = -1;
    return cache;
}

void part_cache_free(struct part_cache *cache)
{
    if (!cache)
        return;
    if (cache->fd >= 0)
        close(cache->fd);
    g_string_free(cache->fetched_text, TRUE);
    record_free(cache->fetched_record);
    free(cache->folder);
    free(cache);
}

bool part_cache_is_full(const struct part_cache *cache)
{
    return cache->in_memory >= FULL_BYTES;
}

bool part_cache_has_failed(const struct part_cache *cache)
{
    return cache->failed;
}

static int open_file(struct part_cache *cache)
{
    g_autofree char *path = g_strdup_printf("%s/.mpicensus-XXXXXX", cache->folder);
    cache->fd = mkostemp(path, O_CLOEXEC);
    if (cache->fd >= 0)
        unlink(path);
    return cache->fd;
}

static size_t record_bytes(const struct part *part)
{
    return sizeof(struct run) + part->record->run->pool.bytes + part->length;
}

static void drop_from_memory(struct part *part)
{
    part->cache->in_memory -= record_bytes(part);
    record_free(part->record);
    free(part->text);
    part->record = NULL;
    part->text = NULL;
}

/* Each part has whole blocks, so that the file gives its room back. */
static void drop_from_file(const struct part *part)
{
    struct part_cache *cache = part->cache;
    if (--cache->in_file == 0) {
        close(cache->fd);
        cache->fd = -1;
        cache->end = 0;
    } else {
        fallocate(cache->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, part->offset,
                  (off_t)roundup(part->length, BLOCK_BYTES));
    }
}

int part_move_to_disk(struct part *part, struct error *err)
{
    struct part_cache *cache = part->cache;
    if (!part->record)
        return 0;
    if ((cache->fd < 0 && open_file(cache) < 0) || lseek(cache->fd, cache->end, SEEK_SET) < 0 ||
        file_write_all(cache->fd, part->text, part->length) < 0) {
        cache->failed = true;
        return error_errno(err, "cannot write a temporary file in %s", cache->folder);
    }
    part->offset = cache->end;
    cache->end += (off_t)roundup(part->length, BLOCK_BYTES);
    cache->in_file++;
    drop_from_memory(part);
    return 0;
}

const char *part_text(const struct part *part, struct error *err)
{
    if (part->text)
        return part->text;
    struct part_cache *cache = part->cache;
    char *text = g_string_set_size(cache->fetched_text, part->length)->str;
    errno = EIO;
    if (pread(cache->fd, text, part->length, part->offset) == (ssize_t)part->length)
        return text;
    error_errno(err, "cannot read a temporary file in %s", cache->folder);
    return NULL;
}

const struct record *part_record(const struct part *part, struct error *err)
{
    if (part->record)
        return part->record;
    const char *text = part_text(part, err);
    record_free(part->cache->fetched_record);
    part->cache->fetched_record = text ? record_parse(text, part->length, NULL, err) : NULL;
    return part->cache->fetched_record;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, text ? strlen(text) : 0, seed);
}

static uint64_t launch_of(const struct part *part, const struct record *record)
{
    uint64_t hash = hash_text(part->user, (uint64_t)record->run->ranks);
    hash = hash_text(part->cluster, hash);
    hash = hash_text(record->run->job_id, hash);
    hash = hash_text(NULL, hash + (uint64_t)record->restart);
    return hash_text(record->launch, hash);
}

static void sum_up_ranks(struct part *part, const struct record *record)
{
    part->rank_count = (int64_t)record->rank_count;
    part->ranks = g_malloc0_n(record->rank_count, sizeof *part->ranks);
    part->finalised = true;
    part->started_us = INT64_MAX;
    for (size_t i = 0; i < record->rank_count; i++) {
        const struct rank *rank = &record->ranks[i];
        if (i == 0 || rank->rank != rank[-1].rank + 1)
            part->ranks[part->range_count++].first = (int32_t)rank->rank;
        part->ranks[part->range_count - 1].last = (int32_t)rank->rank;
        part->mpi_ns += (double)rank->mpi_ns;
        part->finalised &= rank->state == RANK_FINALISED;
        part->started_us = MIN(part->started_us, rank->started_us);
        part->ended_us = MAX(part->ended_us, rank->started_us + rank_span_ns(rank) / 1000);
    }
    part->ranks = g_realloc_n(part->ranks, part->range_count, sizeof *part->ranks);
}

struct part *part_new(struct part_cache *cache, struct part_owner owner, struct record *record,
                      const char *text, size_t length, struct error *err)
{
    struct part *part = g_malloc0(sizeof *part);
    g_strlcpy(part->id, record->id ? record->id : "", sizeof part->id);
    part->user = g_strdup(owner.user);
    part->cluster = g_strdup(record->run->cluster ? record->run->cluster : owner.cluster);
    part->hinted = record->launch != NULL;
    part->launch = launch_of(part, record);
    part->sequence = record->sequence;
    part->world_size = record->run->ranks;
    part->step_ns = record->timeline.steps ? record->timeline.step_ns : 0;
    sum_up_ranks(part, record);

    part->cache = cache;
    part->record = record;
    part->text = memcpy(g_malloc(length), text, length);
    part->length = length;
    cache->in_memory += record_bytes(part);
    if (cache->in_memory <= MOST_BYTES || part_move_to_disk(part, err) == 0)
        return part;
    part_free(part);
    return NULL;
}

void part_free(struct part *part)
{
    if (!part)
        return;
    if (part->record)
        drop_from_memory(part);
    else
        drop_from_file(part);
    free(part->user);
    free(part->cluster);
    free(part->ranks);
    free(part->file);
    free(part);
}

static size_t text_bytes(const char *text)
{
    return text ? strlen(text) + MALLOC_BYTES : 0;
}

size_t part_bytes(const struct part *part)
{
    return sizeof *part + part->range_count * sizeof *part->ranks + text_bytes(part->user) +
           text_bytes(part->cluster) + text_bytes(part->file);
}

void parts_add(struct parts *parts, struct part *part)
{
    *MEM_APPEND(parts->at, parts->count) = part;
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        part_free(parts->at[i]);
    free(parts->at);
    *parts = (struct parts){0};
}

struct period parts_period(struct parts parts)
{
    struct period period = {INT64_MAX, 0};
    for (size_t i = 0; i < parts.count; i++) {
        period.started_us = MIN(period.started_us, parts.at[i]->started_us);
        period.ended_us = MAX(period.ended_us, parts.at[i]->ended_us);
    }
    return period;
}

static int by_time(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Most nodes have the right time, so the median start is the run's. */
struct period parts_align_clocks(struct parts parts)
{
    g_autofree int64_t *starts = g_new(int64_t, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        starts[i] = parts.at[i]->started_us;
    qsort(starts, parts.count, sizeof *starts, by_time);
    struct period period = {INT64_MAX, 0};
    for (size_t i = 0; i < parts.count; i++) {
        struct part *part = parts.at[i];
        int64_t ahead_us = part->started_us - starts[(parts.count - 1) / 2];
        bool is_error = llabs(ahead_us) > CLOCK_SKEW_US && llabs(ahead_us) <= CLOCK_ERROR_US;
        part->clock_error_us = is_error ? ahead_us : 0;
        period.started_us = MIN(period.started_us, part->started_us - part->clock_error_us);
        period.ended_us = MAX(period.ended_us, part->ended_us - part->clock_error_us);
    }
    return period;
}
