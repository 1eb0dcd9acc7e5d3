/* For the archive's own files: how a stream lies on disk.
 *
 * A stream is a series of segments, such as runs-000001.zst. Each sync ends with a seal, a frame
 * that zstd skips, which holds its own offset. Whatever follows a segment's last seal is the torn
 * work of a writer that died: readers ignore it, and the next writer cuts it off. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <zstd.h>

#include "ingest/archive.h"

/* A place is a segment's number and an offset in it. */
enum { PLACE_OFFSET_BITS = 36, SEAL_BYTES = 24 };

static inline int64_t place_of(int64_t segment, off_t offset)
{
    return segment << PLACE_OFFSET_BITS | offset;
}

struct archive_writer {
    int lock, fd; /* -1 between syncs */
    int64_t segment;
    off_t sealed, end;
};

struct archive {
    char *path;
    bool skip_damage;
    struct archive_writer writers[ARCHIVE_STREAMS];
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
};

/* The caller frees these. */
char *segment_path(const struct archive *archive, enum archive_stream stream, int64_t segment);
char *segment_lock_path(const struct archive *archive, enum archive_stream stream);

/* The highest segment's number; 0 if there is none, or no folder. */
int64_t segment_last(const struct archive *archive, enum archive_stream stream, struct error *err);

/* These return -1 with errno set. */
int seal_write(int fd, off_t offset);
/* 1 if a seal starts at the offset, else 0. */
int seal_is_at(int fd, off_t offset);
/* The offset after the last seal; 0 if there is none. */
off_t seal_find_last(int fd);
/* The offset after the first seal that starts at `from` or later; 0 if there is none. */
off_t seal_find_next(int fd, off_t from);
