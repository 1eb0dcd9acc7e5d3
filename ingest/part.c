#include "ingest/part.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

enum { FULL_BYTES = 32 << 20, MOST_BYTES = 40 << 20, BLOCK_BYTES = 4096, MALLOC_BYTES = 16 };

struct stash {
    char *folder;
    size_t at_hand; /* bytes */
    int fd;
    bool failed;
    off_t end;
    size_t in_file; /* parts */
    struct text fetched_text;
    struct record *fetched_record;
};

struct stash *stash_new(const char *folder)
{
    struct stash *stash = mem_alloc(1, sizeof *stash);
    const char *temporary = getenv("TMPDIR");
    stash->folder = mem_strdup(folder ? folder : temporary && *temporary ? temporary : "/tmp");
    stash->fd = -1;
    return stash;
}

void stash_free(struct stash *stash)
{
    if (!stash)
        return;
    if (stash->fd >= 0)
        close(stash->fd);
    text_free(&stash->fetched_text);
    record_free(stash->fetched_record);
    free(stash->folder);
    free(stash);
}

bool stash_is_full(const struct stash *stash)
{
    return stash->at_hand >= FULL_BYTES;
}

bool stash_has_failed(const struct stash *stash)
{
    return stash->failed;
}

static int open_file(struct stash *stash)
{
    char *path = mem_printf("%s/.mpicensus-XXXXXX", stash->folder);
    stash->fd = mkostemp(path, O_CLOEXEC);
    if (stash->fd >= 0)
        unlink(path);
    free(path);
    return stash->fd;
}

static void drop_from_memory(struct part *part)
{
    part->stash->at_hand -= part->record->pool.bytes + part->length;
    record_free(part->record);
    free(part->text);
    part->record = NULL;
    part->text = NULL;
}

/* Each part has whole blocks, so that the file gives its room back. */
static void drop_from_file(const struct part *part)
{
    struct stash *stash = part->stash;
    if (--stash->in_file == 0) {
        close(stash->fd);
        stash->fd = -1;
        stash->end = 0;
    } else {
        fallocate(stash->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, part->offset,
                  (off_t)roundup(part->length, BLOCK_BYTES));
    }
}

int part_put_away(struct part *part, struct error *err)
{
    struct stash *stash = part->stash;
    if (!part->record)
        return 0;
    if ((stash->fd < 0 && open_file(stash) < 0) || lseek(stash->fd, stash->end, SEEK_SET) < 0 ||
        file_write_all(stash->fd, part->text, part->length) < 0) {
        stash->failed = true;
        return error_errno(err, "cannot write a temporary file in %s", stash->folder);
    }
    part->offset = stash->end;
    stash->end += (off_t)roundup(part->length, BLOCK_BYTES);
    stash->in_file++;
    drop_from_memory(part);
    return 0;
}

const char *part_text(const struct part *part, struct error *err)
{
    if (part->text)
        return part->text;
    struct stash *stash = part->stash;
    text_clear(&stash->fetched_text);
    while (stash->fetched_text.length < part->length) {
        char chunk[1 << 16];
        size_t done = stash->fetched_text.length;
        errno = EIO;
        ssize_t length = pread(stash->fd, chunk, MIN(sizeof chunk, part->length - done),
                               part->offset + (off_t)done);
        if (length <= 0) {
            error_errno(err, "cannot read a temporary file in %s", stash->folder);
            return NULL;
        }
        text_add_bytes(&stash->fetched_text, chunk, (size_t)length);
    }
    return text_get(&stash->fetched_text);
}

const struct record *part_record(const struct part *part, struct error *err)
{
    if (part->record)
        return part->record;
    const char *text = part_text(part, err);
    enum refusal refusal;
    record_free(part->stash->fetched_record);
    part->stash->fetched_record = text ? record_parse(text, part->length, &refusal, err) : NULL;
    return part->stash->fetched_record;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, text ? strlen(text) : 0, seed);
}

static uint64_t launch_of(const struct part *part, const struct record *record)
{
    uint64_t hash = hash_text(part->user, (uint64_t)record->world_size);
    hash = hash_text(part->cluster, hash);
    hash = hash_text(record->job_id, hash);
    hash = hash_text(NULL, hash + (uint64_t)record->restart);
    return hash_text(record->launch, hash);
}

static void sum_up_ranks(struct part *part, const struct record *record)
{
    part->rank_count = (int64_t)record->rank_count;
    part->ranks = mem_alloc(record->rank_count, sizeof *part->ranks);
    part->finalised = true;
    part->started_us = INT64_MAX;
    for (size_t i = 0; i < record->rank_count; i++) {
        const struct record_rank *rank = &record->ranks[i];
        if (i == 0 || rank->rank != rank[-1].rank + 1)
            part->ranks[part->range_count++].first = (int32_t)rank->rank;
        part->ranks[part->range_count - 1].last = (int32_t)rank->rank;
        part->finalised &= rank->state == RANK_FINALISED;
        part->started_us = MIN(part->started_us, rank->started_us);
        part->ended_us = MAX(part->ended_us, rank->started_us + rank_span_ns(rank) / 1000);
        part->mpi_ns += (double)rank->mpi_ns;
    }
    part->ranks = mem_resize(part->ranks, part->range_count, sizeof *part->ranks);
}

struct part *part_new(struct stash *stash, struct part_owner owner, struct record *record,
                      const char *text, size_t length, struct error *err)
{
    struct part *part = mem_alloc(1, sizeof *part);
    memcpy(part->id, record->id, RECORD_ID_LENGTH);
    part->user = mem_strdup(owner.user);
    part->cluster = mem_strdup(record->cluster ? record->cluster : owner.cluster);
    part->hinted = record->launch != NULL;
    part->launch = launch_of(part, record);
    part->sequence = record->sequence;
    part->world_size = record->world_size;
    part->step_ns = record->timeline.steps ? record->timeline.step_ns : 0;
    sum_up_ranks(part, record);

    part->stash = stash;
    part->record = record;
    part->text = memcpy(mem_resize(NULL, length, 1), text, length);
    part->length = length;
    stash->at_hand += record->pool.bytes + length;
    if (stash->at_hand <= MOST_BYTES || part_put_away(part, err) == 0)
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
