#include "ingest/archive/archive_files.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

static const char *const stream_names[ARCHIVE_STREAMS] = {"runs", "jobs"};

/* zstd's mark for a frame to skip, the length of the rest, and a mark of our own. */
static const char COMMIT_MARK_START[] = "\x5c\x2a\x4d\x18\x10\0\0\0MPICSEAL";
enum {
    COMMIT_MARK_START_BYTES = sizeof COMMIT_MARK_START - 1,
    MOST_DAMAGED_BYTES = 8,
    SEARCH_BYTES = 1 << 16,
    MOST_SEGMENTS = 1 << 26
};

char *segment_path(const struct archive *archive, enum archive_stream stream, int64_t segment)
{
    return g_strdup_printf("%s/%s-%06" PRId64 ".zst", archive->path, stream_names[stream], segment);
}

char *segment_lock_path(const struct archive *archive, enum archive_stream stream)
{
    return g_strdup_printf("%s/.%s.lock", archive->path, stream_names[stream]);
}

char *segment_draft_path(const struct archive *archive, enum archive_stream stream)
{
    return g_strdup_printf("%s/.%s.draft", archive->path, stream_names[stream]);
}

/* 0 for a name that is no segment of this stream. */
static int64_t segment_number(const char *name, enum archive_stream stream)
{
    size_t length = strlen(stream_names[stream]);
    if (!g_str_has_prefix(name, stream_names[stream]) || name[length] != '-')
        return 0;
    char *rest;
    int64_t number = strtoll(name + length + 1, &rest, 10);
    return strcmp(rest, ".zst") == 0 && number < MOST_SEGMENTS ? number : 0;
}

int64_t segment_last(const struct archive *archive, enum archive_stream stream, struct error *err)
{
    DIR *folder = opendir(archive->path);
    if (!folder)
        return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", archive->path);
    int64_t last = 0;
    struct dirent *entry;
    while (errno = 0, entry = readdir(folder))
        last = MAX(last, segment_number(entry->d_name, stream));
    if (errno)
        last = error_errno(err, "cannot read %s", archive->path);
    closedir(folder);
    return last;
}

static void make_commit_mark(char *commit_mark, off_t offset)
{
    uint64_t number = htole64((uint64_t)offset);
    memcpy(commit_mark, COMMIT_MARK_START, COMMIT_MARK_START_BYTES);
    memcpy(commit_mark + COMMIT_MARK_START_BYTES, &number, sizeof number);
}

static bool is_commit_mark(const char *bytes, off_t offset)
{
    char commit_mark[COMMIT_MARK_BYTES];
    make_commit_mark(commit_mark, offset);
    return memcmp(bytes, commit_mark, COMMIT_MARK_BYTES) == 0;
}

int commit_mark_write(int fd, off_t offset)
{
    char commit_mark[COMMIT_MARK_BYTES];
    make_commit_mark(commit_mark, offset);
    return file_write_all(fd, commit_mark, sizeof commit_mark);
}

int commit_mark_is_at(int fd, off_t offset)
{
    char bytes[COMMIT_MARK_BYTES];
    ssize_t length = pread(fd, bytes, sizeof bytes, offset);
    return length < 0 ? -1 : length == COMMIT_MARK_BYTES && is_commit_mark(bytes, offset);
}

/* A crash leaves a mark short or absent, so one with a few wrong bytes was whole once. */
static int ends_with_damaged_mark(int fd, off_t end)
{
    char bytes[COMMIT_MARK_BYTES];
    char commit_mark[COMMIT_MARK_BYTES];
    off_t offset = end - COMMIT_MARK_BYTES;
    ssize_t length = offset < 0 ? 0 : pread(fd, bytes, sizeof bytes, offset);
    if (length < COMMIT_MARK_BYTES)
        return length < 0 ? -1 : 0;
    make_commit_mark(commit_mark, offset);
    int wrong = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        wrong += bytes[i] != commit_mark[i];
    return wrong <= MOST_DAMAGED_BYTES;
}

off_t commit_mark_find_last(int fd)
{
    char bytes[SEARCH_BYTES + COMMIT_MARK_BYTES];
    off_t end = lseek(fd, 0, SEEK_END);
    int whole = ends_with_damaged_mark(fd, end);
    if (whole != 0)
        return whole < 0 ? -1 : end;
    while (end > 0) {
        off_t start = MAX(0, end - SEARCH_BYTES);
        ssize_t length = pread(fd, bytes, sizeof bytes, start);
        if (length < 0)
            return -1;
        for (ssize_t at = length - COMMIT_MARK_BYTES; at >= 0; at--)
            if (is_commit_mark(bytes + at, start + at))
                return start + at + COMMIT_MARK_BYTES;
        end = start;
    }
    return end;
}

int frame_pack(struct archive *archive, const void *bytes, size_t length, int level, GString *frame)
{
    if (!archive->packer && !(archive->packer = ZSTD_createCCtx()))
        return -1;
    ZSTD_CCtx_setParameter(archive->packer, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(archive->packer, ZSTD_c_checksumFlag, 1);
    g_string_set_size(frame, ZSTD_compressBound(length));
    size_t packed = ZSTD_compress2(archive->packer, frame->str, frame->len, bytes, length);
    if (ZSTD_isError(packed)) {
        errno = ENOMEM;
        return -1;
    }
    g_string_truncate(frame, packed);
    return 0;
}
