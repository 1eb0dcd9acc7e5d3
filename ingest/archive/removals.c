#include "ingest/archive/removals.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "ingest/archive/archive_files.h"
#include "ingest/ownership.h"

#define LIST "forgotten.json"
#define UNFINISHED ".forgetting"

enum { LIST_BYTES_LIMIT = 64 << 20 };

struct removals {
    json_t *limits; /* by key, the time before which data is forgotten */
};

static char *path_of(const struct archive *archive, const char *name)
{
    return g_build_filename(archive->path, name, NULL);
}

static json_t *read_limits(const char *path, struct error *err)
{
    if (access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR))
        return json_object();
    g_autofree char *text = file_read_text(path, LIST_BYTES_LIMIT, err);
    if (!text)
        return NULL;
    json_error_t cause;
    json_auto_t *limits = json_loads(text, 0, &cause);
    bool is_sound = json_is_object(limits);
    const char *key;
    const json_t *limit;
    json_object_foreach(limits, key, limit) is_sound &= json_is_integer(limit);
    if (is_sound)
        return g_steal_pointer(&limits);
    if (limits)
        error_set(err, "%s is not a JSON object of whole numbers", path);
    else
        error_set(err, "%s:%d: %s", path, cause.line, cause.text);
    return NULL;
}

struct removals *removals_read(const struct archive *archive, struct error *err)
{
    g_autofree char *path = path_of(archive, LIST);
    json_t *limits = read_limits(path, err);
    if (!limits)
        return NULL;
    struct removals *removals = g_malloc(sizeof *removals);
    removals->limits = limits;
    return removals;
}

int removals_write(const struct removals *removals, const struct archive *archive,
                   struct error *err)
{
    g_autofree char *path = path_of(archive, LIST);
    g_autofree char *draft = path_of(archive, "." LIST);
    if (owned_folder(archive->path, ARCHIVE_FOLDER_MODE, err) < 0)
        return -1;
    unlink(draft);
    int fd = owned_open(draft, ARCHIVE_FILE_MODE);
    g_autofree char *text = json_dumps(removals->limits, JSON_INDENT(2) | JSON_SORT_KEYS);
    int result = 0;
    if (fd < 0 || !text || file_write_all(fd, text, strlen(text)) < 0 ||
        file_write_all(fd, "\n", 1) < 0 || file_replace(fd, draft, path) < 0)
        result = error_errno(err, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return result;
}

void removals_free(struct removals *removals)
{
    if (removals)
        json_decref(removals->limits);
    free(removals);
}

static char *key_of(const struct removable *data)
{
    if (data->run_id)
        return g_strconcat("run ", data->run_id, NULL);
    if (data->job_id)
        return g_strconcat("job ", data->job_id, data->cluster ? " on " : NULL, data->cluster,
                           NULL);
    if (!data->user)
        return g_strdup("all");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, data->user, -1);
    return g_strconcat("user ", hash, NULL);
}

void removals_set(struct removals *removals, const struct removable *data)
{
    g_autofree char *key = key_of(data);
    json_object_set_new(removals->limits, key, json_integer(data->time));
}

int64_t removals_limit(const struct removals *removals, const struct removable *data)
{
    g_autofree char *key = key_of(data);
    return json_integer_value(json_object_get(removals->limits, key));
}

bool removals_are_none(const struct removals *removals)
{
    return json_object_size(removals->limits) == 0;
}

bool removals_cover(const struct removals *removals, const struct removable *data)
{
    const struct removable keys[] = {{0},
                                     {.user = data->user},
                                     {.run_id = data->run_id},
                                     {.job_id = data->job_id},
                                     {.job_id = data->job_id, .cluster = data->cluster},
                                     {.job_id = data->task},
                                     {.job_id = data->task, .cluster = data->cluster}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !removals_are_none(removals); i++)
        if (MAX(data->time, 0) < removals_limit(removals, &keys[i]))
            return true;
    return false;
}

int removals_cover_log(const struct removals *removals, const struct log *log, struct error *err)
{
    if (removals_are_none(removals))
        return 0;
    const struct record *first = part_record(log->parts.at[0], err);
    if (!first)
        return -1;
    int64_t time_us = first->rank_count ? parts_period(log->parts).started_us : first->written_us;
    struct removable data = {.run_id = log->run_id,
                             .user = log->owner.user,
                             .job_id = first->run->job_id,
                             .cluster = log->owner.cluster,
                             .time = time_us / G_USEC_PER_SEC,
                             .task = first->run->task};
    return removals_cover(removals, &data);
}

double removals_last_made(const struct archive *archive)
{
    g_autofree char *path = path_of(archive, LIST);
    struct stat status = {0};
    stat(path, &status);
    return clock_seconds(status.st_mtim);
}

int removals_mark_unfinished(const struct archive *archive, bool unfinished, struct error *err)
{
    g_autofree char *path = path_of(archive, UNFINISHED);
    if (owned_folder(archive->path, ARCHIVE_FOLDER_MODE, err) < 0)
        return -1;
    bool done = unfinished ? owned_file(path, ARCHIVE_FILE_MODE) || errno == EEXIST
                           : unlink(path) == 0 || errno == ENOENT;
    if (!done || file_sync_folder(archive->path) < 0)
        return error_errno(err, "cannot write to the archive %s", archive->path);
    return 0;
}

bool removals_are_unfinished(const struct archive *archive)
{
    g_autofree char *path = path_of(archive, UNFINISHED);
    return access(path, F_OK) == 0;
}
