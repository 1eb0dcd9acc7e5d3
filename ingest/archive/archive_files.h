/* For the archive's own files: how a stream lies on disk.
 *
 * A stream is a series of segments, such as runs-000001.zst. Each sync ends with a commit mark, a
 * frame that zstd skips, which holds its own offset. Whatever follows a segment's last commit mark
 * is the torn work of a writer that died: readers ignore it, and the next writer cuts it off. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <zstd.h>

#include "ingest/archive/archive.h"

/* A place is a segment's number and an offset in it. */
enum { PLACE_OFFSET_BITS = 36, COMMIT_MARK_BYTES = 24 };
enum { ARCHIVE_PACKING_LEVEL = 3, ARCHIVE_FILE_MODE = 0640, ARCHIVE_FOLDER_MODE = 0750 };

static inline int64_t segment_of(int64_t place)
{
    return place >> PLACE_OFFSET_BITS;
}

static inline int64_t place_of(int64_t segment, off_t offset)
{
    return segment << PLACE_OFFSET_BITS | offset;
}

struct archive_writer {
    int lock, fd; /* -1 between syncs */
    int64_t segment;
    off_t committed, end;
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
char *segment_draft_path(const struct archive *archive, enum archive_stream stream);

/* The highest segment's number; 0 if there is none, or no folder. */
int64_t segment_last(const struct archive *archive, enum archive_stream stream, struct error *err);

/* These return -1 with errno set. */
int commit_mark_write(int fd, off_t offset);
/* 1 if a commit mark starts at the offset, else 0. */
int commit_mark_is_at(int fd, off_t offset);
/* The offset after the last commit mark, even a slightly damaged one that ends the file; 0 if there
 * is none. */
off_t commit_mark_find_last(int fd);

/* A stretch of a segment: one batch, or damage. */
struct stretch {
    off_t start, end;
    GString *batch; /* NULL for damage */
};

typedef int stretch_visitor(void *context, const struct stretch *stretch, struct error *err);

/* Visits a segment's batches, as archive_scan() does. `last` says that it may end in torn work. */
int segment_scan(struct archive *archive, enum archive_stream stream, int64_t segment, bool last,
                 stretch_visitor *visit, void *context, struct error *err);

/* Replaces what `frame` holds with the batch in packed form. Returns -1 with errno set. */
int frame_pack(struct archive *archive, const void *bytes, size_t length, int level,
               GString *frame);
