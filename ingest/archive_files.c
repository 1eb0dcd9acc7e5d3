#include "ingest/archive_files.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

static const char *const stream_names[ARCHIVE_STREAMS] = {"runs", "jobs"};

/* zstd's mark for a frame to skip, the length of the rest, and a mark of our own. */
static const char SEAL_START[] = "\x5c\x2a\x4d\x18\x10\0\0\0MPICSEAL";
enum { SEAL_START_BYTES = sizeof SEAL_START - 1, SEARCH_BYTES = 1 << 16, MOST_SEGMENTS = 1 << 26 };

char *segment_path(const struct archive *archive, enum archive_stream stream, int64_t segment)
{
    return mem_printf("%s/%s-%06" PRId64 ".zst", archive->path, stream_names[stream], segment);
}

char *segment_lock_path(const struct archive *archive, enum archive_stream stream)
{
    return mem_printf("%s/.%s.lock", archive->path, stream_names[stream]);
}

/* 0 for a name that is no segment of this stream. */
static int64_t segment_number(const char *name, enum archive_stream stream)
{
    size_t length = strlen(stream_names[stream]);
    if (!string_starts_with(name, stream_names[stream]) || name[length] != '-')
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

static void make_seal(char *seal, off_t offset)
{
    uint64_t number = htole64((uint64_t)offset);
    memcpy(seal, SEAL_START, SEAL_START_BYTES);
    memcpy(seal + SEAL_START_BYTES, &number, sizeof number);
}

static bool is_seal(const char *bytes, off_t offset)
{
    char seal[SEAL_BYTES];
    make_seal(seal, offset);
    return memcmp(bytes, seal, SEAL_BYTES) == 0;
}

int seal_write(int fd, off_t offset)
{
    char seal[SEAL_BYTES];
    make_seal(seal, offset);
    return file_write_all(fd, seal, sizeof seal);
}

int seal_is_at(int fd, off_t offset)
{
    char bytes[SEAL_BYTES];
    ssize_t length = pread(fd, bytes, sizeof bytes, offset);
    return length < 0 ? -1 : length == SEAL_BYTES && is_seal(bytes, offset);
}

off_t seal_find_last(int fd)
{
    char bytes[SEARCH_BYTES + SEAL_BYTES];
    off_t end = lseek(fd, 0, SEEK_END);
    while (end > 0) {
        off_t start = MAX(0, end - SEARCH_BYTES);
        ssize_t length = pread(fd, bytes, sizeof bytes, start);
        if (length < 0)
            return -1;
        for (ssize_t at = length - SEAL_BYTES; at >= 0; at--)
            if (is_seal(bytes + at, start + at))
                return start + at + SEAL_BYTES;
        end = start;
    }
    return end;
}

off_t seal_find_next(int fd, off_t from)
{
    char bytes[SEARCH_BYTES + SEAL_BYTES];
    for (off_t start = from;; start += SEARCH_BYTES) {
        ssize_t length = pread(fd, bytes, sizeof bytes, start);
        if (length < SEAL_BYTES)
            return length < 0 ? -1 : 0;
        for (ssize_t at = 0; at + SEAL_BYTES <= length; at++)
            if (is_seal(bytes + at, start + at))
                return start + at + SEAL_BYTES;
    }
}
