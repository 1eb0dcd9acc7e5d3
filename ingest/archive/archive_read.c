/* Reading the archive. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/archive/archive_files.h"

enum { CHUNK_BYTES = 1 << 16 };

struct segment {
    int64_t number;
    char *path;
    int fd;
};

static off_t offset_of(int64_t place)
{
    return place & ((INT64_C(1) << PLACE_OFFSET_BITS) - 1);
}

static int read_error(const struct segment *segment, struct error *err)
{
    return error_errno(err, "cannot read %s", segment->path);
}

/* Close it even if this fails. */
static int segment_open(struct segment *segment, const struct archive *archive,
                        enum archive_stream stream, int64_t number, struct error *err)
{
    segment->number = number;
    segment->path = segment_path(archive, stream, number);
    segment->fd = open(segment->path, O_RDONLY | O_CLOEXEC);
    return segment->fd < 0 ? read_error(segment, err) : 0;
}

static void segment_close(struct segment *segment)
{
    if (segment->fd >= 0)
        close(segment->fd);
    free(segment->path);
}

/* Gives zstd's hint: 0 at the end of the frame, else more to come or an error code. */
static size_t unpack(ZSTD_DCtx *unpacker, ZSTD_inBuffer *in, GString *out)
{
    char bytes[CHUNK_BYTES];
    ZSTD_outBuffer room = {bytes, sizeof bytes, 0};
    size_t hint;
    do {
        room.pos = 0;
        hint = ZSTD_decompressStream(unpacker, &room, in);
        g_string_append_len(out, bytes, (gssize)room.pos);
    } while (hint && !ZSTD_isError(hint) && (in->pos < in->size || room.pos == room.size) &&
             out->len <= ARCHIVE_BATCH_LIMIT);
    return hint;
}

/* Moves `offset` past the frame, unless it fails. */
static int read_frame(struct archive *archive, const struct segment *segment, off_t *offset,
                      GString *out, struct error *err)
{
    if (!archive->unpacker && !(archive->unpacker = ZSTD_createDCtx()))
        return read_error(segment, err);
    ZSTD_DCtx_reset(archive->unpacker, ZSTD_reset_session_only);
    g_string_truncate(out, 0);
    for (off_t at = *offset;;) {
        char bytes[CHUNK_BYTES];
        ssize_t length = pread(segment->fd, bytes, sizeof bytes, at);
        if (length < 0)
            return read_error(segment, err);
        ZSTD_inBuffer in = {bytes, (size_t)length, 0};
        size_t hint = unpack(archive->unpacker, &in, out);
        at += (off_t)in.pos;
        if (length == 0 || ZSTD_isError(hint) || out->len > ARCHIVE_BATCH_LIMIT)
            return error_set(err, "%s is damaged at byte %jd", segment->path, (intmax_t)*offset);
        if (hint == 0) {
            *offset = at;
            return 0;
        }
    }
}

int archive_read(struct archive *archive, enum archive_stream stream, int64_t *place, GString *out,
                 struct error *err)
{
    struct segment segment;
    off_t offset = offset_of(*place);
    int result = segment_open(&segment, archive, stream, segment_of(*place), err);
    if (result == 0)
        result = read_frame(archive, &segment, &offset, out, err);
    *place = place_of(segment.number, offset);
    segment_close(&segment);
    return result;
}

int archive_end(struct archive *archive, enum archive_stream stream, int64_t *end,
                struct error *err)
{
    int64_t last = segment_last(archive, stream, err);
    off_t committed = last < 0 ? -1 : 0;
    *end = 0;
    /* A writer may have died before it committed anything in a new segment. */
    for (int64_t number = last; number > 0 && committed == 0; number--) {
        struct segment segment;
        if (segment_open(&segment, archive, stream, number, err) < 0)
            committed = -1;
        else if ((committed = commit_mark_find_last(segment.fd)) < 0)
            read_error(&segment, err);
        else if (committed > 0)
            *end = place_of(number, committed);
        segment_close(&segment);
    }
    return committed < 0 ? -1 : 0;
}

void archive_skip_damage(struct archive *archive)
{
    archive->skip_damage = true;
}

struct scan {
    struct archive *archive;
    stretch_visitor *visit;
    void *context;
    GString *batch;
};

/* Returns 0 if the scan may go on in spite of what `err` says. */
static int forgive(const struct archive *archive, const struct error *err)
{
    if (!archive->skip_damage)
        return -1;
    notice("%s; skipped", err->text);
    return 0;
}

static int skip(struct scan *scan, off_t start, off_t end, struct error *err)
{
    if (forgive(scan->archive, err) < 0)
        return -1;
    return scan->visit(scan->context, &(struct stretch){start, end, NULL}, err);
}

/* Where the next frame with a good checksum starts, or else `end`. */
static off_t find_whole_frame(struct scan *scan, const struct segment *segment, off_t from,
                              off_t end)
{
    static const char magic[] = "\x28\xb5\x2f\xfd";
    enum { MAGIC_BYTES = sizeof magic - 1, HAS_CHECKSUM = 4 };
    char bytes[CHUNK_BYTES + MAGIC_BYTES];
    for (off_t start = from; start < end; start += CHUNK_BYTES) {
        ssize_t length = pread(segment->fd, bytes, sizeof bytes, start);
        for (ssize_t at = 0; at + MAGIC_BYTES < length && start + at < end; at++) {
            off_t offset = start + at;
            struct error ignored;
            if (memcmp(bytes + at, magic, MAGIC_BYTES) == 0 &&
                bytes[at + MAGIC_BYTES] & HAS_CHECKSUM &&
                read_frame(scan->archive, segment, &offset, scan->batch, &ignored) == 0)
                return start + at;
        }
    }
    return end;
}

/* Takes one commit mark, one batch or one damaged stretch. */
static int scan_step(struct scan *scan, const struct segment *segment, off_t *offset, off_t end,
                     struct error *err)
{
    off_t start = *offset;
    if (commit_mark_is_at(segment->fd, start) > 0) {
        *offset += COMMIT_MARK_BYTES;
        return 0;
    }
    if (read_frame(scan->archive, segment, offset, scan->batch, err) == 0)
        return scan->batch->len
                   ? scan->visit(scan->context, &(struct stretch){start, *offset, scan->batch}, err)
                   : 0;
    if (!scan->archive->skip_damage)
        return -1;
    *offset = find_whole_frame(scan, segment, start + 1, end);
    error_set(err, "%s is damaged from byte %jd to %jd", segment->path, (intmax_t)start,
              (intmax_t)*offset);
    return skip(scan, start, *offset, err);
}

/* Only the last segment can end in the torn work of a writer. */
static int scan_segment(struct scan *scan, const struct segment *segment, off_t offset, bool last,
                        struct error *err)
{
    off_t committed = commit_mark_find_last(segment->fd);
    off_t end = last ? committed : lseek(segment->fd, 0, SEEK_END);
    if (committed < 0 || end < 0)
        return read_error(segment, err);
    while (offset < end)
        if (scan_step(scan, segment, &offset, end, err) < 0)
            return -1;
    if (last || (committed > 0 && committed == end))
        return 0;
    error_set(err, "%s is damaged at byte %jd, where it ends too early", segment->path,
              (intmax_t)end);
    return skip(scan, end, end, err);
}

static int scan_file(struct archive *archive, enum archive_stream stream, int64_t from, bool last,
                     stretch_visitor *visit, void *context, struct error *err)
{
    struct scan scan = {archive, visit, context, g_string_new(NULL)};
    struct segment segment;
    int result = segment_open(&segment, archive, stream, segment_of(from), err) < 0
                     ? forgive(archive, err)
                     : scan_segment(&scan, &segment, offset_of(from), last, err);
    segment_close(&segment);
    g_string_free(scan.batch, TRUE);
    return result;
}

int segment_scan(struct archive *archive, enum archive_stream stream, int64_t segment, bool last,
                 stretch_visitor *visit, void *context, struct error *err)
{
    return scan_file(archive, stream, place_of(segment, 0), last, visit, context, err);
}

struct batch_scan {
    archive_visitor *visit;
    void *context;
    int64_t segment;
};

static int visit_batch(void *context, const struct stretch *stretch, struct error *err)
{
    const struct batch_scan *scan = context;
    char nothing[] = "";
    if (!stretch->batch)
        return scan->visit(scan->context, nothing, 0, ARCHIVE_GAP, err);
    return scan->visit(scan->context, stretch->batch->str, stretch->batch->len,
                       place_of(scan->segment, stretch->start), err);
}

int archive_scan_from(struct archive *archive, enum archive_stream stream, int64_t from,
                      archive_visitor *visit, void *context, struct error *err)
{
    struct batch_scan scan = {visit, context, MAX(1, segment_of(from))};
    int64_t last = segment_last(archive, stream, err);
    int result = last < 0 ? -1 : 0;
    for (; scan.segment <= last && result == 0; scan.segment++)
        result = scan_file(archive, stream, MAX(from, place_of(scan.segment, 0)),
                           scan.segment == last, visit_batch, &scan, err);
    return result;
}

int archive_scan(struct archive *archive, enum archive_stream stream, archive_visitor *visit,
                 void *context, struct error *err)
{
    return archive_scan_from(archive, stream, 0, visit, context, err);
}
