#include "ingest/archive/archive_backup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "ingest/archive/archive_files.h"
#include "ingest/archive/removals.h"
#include "ingest/ownership.h"

struct backup {
    struct archive *archive, copy;
    double last_removal; /* after which a file may be shorter */
    struct copied *copied;
};

static int accept_stretch(void *context, const struct stretch *stretch, struct error *err)
{
    (void)context, (void)stretch, (void)err;
    return 0;
}

static bool is_current(const struct stat *copy, const struct stat *original, off_t length)
{
    return copy->st_size == length && copy->st_mtim.tv_sec == original->st_mtim.tv_sec &&
           copy->st_mtim.tv_nsec == original->st_mtim.tv_nsec;
}

static int write_copy(int from, const struct stat *original, off_t length, const char *draft_path,
                      const char *path, struct error *err)
{
    unlink(draft_path);
    int draft = owned_open(draft_path, ARCHIVE_FILE_MODE);
    int result = 0;
    if (draft < 0 || file_copy(from, draft, length) < 0 ||
        futimens(draft, (struct timespec[]){original->st_atim, original->st_mtim}) < 0 ||
        file_replace(draft, draft_path, path) < 0)
        result = error_errno(err, "cannot write %s", path);
    if (draft >= 0)
        close(draft);
    unlink(draft_path);
    return result;
}

/* A removal leaves a file that ends in a commit mark. One of runs shrinks only to that mark. */
static bool has_shrunk_by_removal(const struct backup *backup, enum archive_stream stream,
                                  const struct stat *copy, const struct stat *original,
                                  off_t length)
{
    return backup->last_removal >= clock_seconds(copy->st_mtim) && length > 0 &&
           length == original->st_size && (stream != ARCHIVE_RUNS || length == COMMIT_MARK_BYTES);
}

/* A copy has the time of its original, and ends at that one's last commit mark. */
static int copy_segment(struct backup *backup, enum archive_stream stream, int64_t number,
                        bool last, int fd, struct error *err)
{
    g_autofree char *from = segment_path(backup->archive, stream, number);
    g_autofree char *to = segment_path(&backup->copy, stream, number);
    g_autofree char *draft = segment_draft_path(&backup->copy, stream);
    struct stat original;
    struct stat copy = {0};
    off_t length = fd < 0 || fstat(fd, &original) < 0 ? -1 : commit_mark_find_last(fd);
    if (length < 0)
        return error_errno(err, "cannot read %s", from);
    if (stat(to, &copy) == 0 && is_current(&copy, &original, length)) {
        backup->copied->unchanged_files++;
        return 0;
    }
    if (copy.st_size > length && !has_shrunk_by_removal(backup, stream, &copy, &original, length))
        return error_set(err, "%s is shorter than its copy %s: restore it, or move the copy away",
                         from, to);
    if (segment_scan(backup->archive, stream, number, last, accept_stretch, NULL, err) < 0)
        return error_set(err, "%s; it was not copied", err->text);
    backup->copied->files++;
    backup->copied->bytes += length;
    return write_copy(fd, &original, length, draft, to, err);
}

/* One bad file does not keep the others from being copied. */
static int copy_stream(struct backup *backup, enum archive_stream stream, struct error *err)
{
    int64_t last = segment_last(backup->archive, stream, err);
    int64_t last_copy = last < 0 ? -1 : segment_last(&backup->copy, stream, err);
    int result = last_copy < 0 ? -1 : 0;
    if (last_copy > last)
        result = error_set(err, "%s lacks files that its copy %s has: restore them",
                           backup->archive->path, backup->copy.path);
    for (int64_t number = 1; number <= last; number++) {
        g_autofree char *path = segment_path(backup->archive, stream, number);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (copy_segment(backup, stream, number, number == last, fd, err) < 0)
            result = -1;
        if (fd >= 0)
            close(fd);
    }
    return result;
}

int archive_back_up(struct archive *archive, const char *folder, struct copied *copied,
                    struct error *err)
{
    *copied = (struct copied){0};
    if (file_is_same(archive->path, folder))
        return error_set(err, "%s is the archive itself: name another folder", folder);
    g_autofree char *path = g_strdup(folder);
    g_autoptr(removal_list) removals = removals_read(archive, err);
    if (!removals || owned_folder(folder, ARCHIVE_FOLDER_MODE, err) < 0)
        return -1;
    struct backup backup = {archive, {.path = path}, removals_last_made(archive), copied};
    int result = backup.last_removal > 0 ? removals_write(removals, &backup.copy, err) : 0;
    for (enum archive_stream stream = 0; stream < ARCHIVE_STREAMS; stream++)
        if (copy_stream(&backup, stream, err) < 0)
            result = -1;
    return result;
}
