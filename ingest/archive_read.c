/* Reading the archive. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/archive_files.h"

enum { CHUNK_BYTES = 1 << 16 };

struct segment {
    int64_t number;
    char *path;
    int fd;
};

static int64_t segment_of(int64_t place)
{
    return place >> PLACE_OFFSET_BITS;
}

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
static size_t unpack(ZSTD_DCtx *unpacker, ZSTD_inBuffer *in, struct text *out)
{
    char bytes[CHUNK_BYTES];
    ZSTD_outBuffer room = {bytes, sizeof bytes, 0};
    size_t hint;
    do {
        room.pos = 0;
        hint = ZSTD_decompressStream(unpacker, &room, in);
        text_add_bytes(out, bytes, room.pos);
    } while (hint && !ZSTD_isError(hint) && (in->pos < in->size || room.pos == room.size) &&
             out->length <= ARCHIVE_BATCH_LIMIT);
    return hint;
}

/* Moves `offset` past the frame, unless it fails. */
static int read_frame(struct archive *archive, const struct segment *segment, off_t *offset,
                      struct text *out, struct error *err)
{
    if (!archive->unpacker && !(archive->unpacker = ZSTD_createDCtx()))
        return read_error(segment, err);
    ZSTD_DCtx_reset(archive->unpacker, ZSTD_reset_session_only);
    text_clear(out);
    for (off_t at = *offset;;) {
        char bytes[CHUNK_BYTES];
        ssize_t length = pread(segment->fd, bytes, sizeof bytes, at);
        if (length < 0)
            return read_error(segment, err);
        ZSTD_inBuffer in = {bytes, (size_t)length, 0};
        size_t hint = unpack(archive->unpacker, &in, out);
        at += (off_t)in.pos;
        if (length == 0 || ZSTD_isError(hint) || out->length > ARCHIVE_BATCH_LIMIT)
            return error_set(err, "%s is damaged at byte %jd", segment->path, (intmax_t)*offset);
        if (hint == 0) {
            *offset = at;
            return 0;
        }
    }
}

int archive_read(struct archive *archive, enum archive_stream stream, int64_t *place,
                 struct text *out, struct error *err)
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
    off_t sealed = last < 0 ? -1 : 0;
    *end = 0;
    /* A writer may have died before it sealed anything in a new segment. */
    for (int64_t number = last; number > 0 && sealed == 0; number--) {
        struct segment segment;
        if (segment_open(&segment, archive, stream, number, err) < 0)
            sealed = -1;
        else if ((sealed = seal_find_last(segment.fd)) < 0)
            read_error(&segment, err);
        else if (sealed > 0)
            *end = place_of(number, sealed);
        segment_close(&segment);
    }
    return sealed < 0 ? -1 : 0;
}

void archive_skip_damage(struct archive *archive)
{
    archive->skip_damage = true;
}

struct scan {
    struct archive *archive;
    archive_visitor *visit;
    void *context;
    struct text batch;
};

/* Returns 0 if the scan may go on in spite of what `err` says. */
static int forgive(const struct archive *archive, const struct error *err)
{
    if (!archive->skip_damage)
        return -1;
    notice("%s; skipped", err->text);
    return 0;
}

/* Takes one seal, one batch or one damaged stretch. */
static int scan_step(struct scan *scan, const struct segment *segment, off_t *offset,
                     struct error *err)
{
    int64_t place = place_of(segment->number, *offset);
    if (seal_is_at(segment->fd, *offset) > 0) {
        *offset += SEAL_BYTES;
        return 0;
    }
    if (read_frame(scan->archive, segment, offset, &scan->batch, err) == 0)
        return scan->visit(scan->context, scan->batch.data, scan->batch.length, place, err);
    *offset = seal_find_next(segment->fd, *offset);
    return *offset > 0 ? forgive(scan->archive, err) : -1;
}

static int scan_segment(struct scan *scan, const struct segment *segment, off_t offset, bool last,
                        struct error *err)
{
    off_t sealed = seal_find_last(segment->fd);
    if (sealed < 0)
        return read_error(segment, err);
    while (offset < sealed)
        if (scan_step(scan, segment, &offset, err) < 0)
            return -1;
    if (last || (sealed > 0 && sealed == lseek(segment->fd, 0, SEEK_END)))
        return 0;
    error_set(err, "%s is damaged at byte %jd", segment->path, (intmax_t)sealed);
    return forgive(scan->archive, err);
}

int archive_scan_from(struct archive *archive, enum archive_stream stream, int64_t from,
                      archive_visitor *visit, void *context, struct error *err)
{
    struct scan scan = {archive, visit, context, {0}};
    int64_t last = segment_last(archive, stream, err);
    int result = last < 0 ? -1 : 0;
    for (int64_t number = MAX(1, segment_of(from)); number <= last && result == 0; number++) {
        struct segment segment;
        off_t offset = number == segment_of(from) ? offset_of(from) : 0;
        if (segment_open(&segment, archive, stream, number, err) < 0)
            result = forgive(archive, err);
        else
            result = scan_segment(&scan, &segment, offset, number == last, err);
        segment_close(&segment);
    }
    text_free(&scan.batch);
    return result;
}

int archive_scan(struct archive *archive, enum archive_stream stream, archive_visitor *visit,
                 void *context, struct error *err)
{
    return archive_scan_from(archive, stream, 0, visit, context, err);
}
