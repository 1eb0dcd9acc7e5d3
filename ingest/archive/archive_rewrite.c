/* Taking data out of the archive.
 *
 * The database knows each run's batch by its place, so in the runs' stream a shortened batch stays
 * where it was, and a frame that zstd skips fills the rest of its room. Nothing refers to a batch
 * of job records, so those move up. */
#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "ingest/archive/archive_files.h"
#include "ingest/ownership.h"

enum { SKIPPED_HEAD_BYTES = 8, HIGHEST_LEVEL = 19 };
static const uint32_t SKIPPED_MAGIC = 0x184D2A50;

struct rewrite {
    struct archive *archive;
    archive_filter *filter;
    void *context;
    char *path, *draft_path;
    int draft; /* -1 until something is written */
    bool changed, has_batch;
    GString *frame;
};

static int write_error(const struct rewrite *rewrite, struct error *err)
{
    return error_errno(err, "cannot rewrite %s", rewrite->path);
}

static int open_draft(struct rewrite *rewrite, bool as_copy, struct error *err)
{
    if (rewrite->draft >= 0)
        return 0;
    struct stat status;
    int original = open(rewrite->path, O_RDONLY | O_CLOEXEC);
    if (original < 0)
        return write_error(rewrite, err);
    rewrite->draft = owned_open(rewrite->draft_path, ARCHIVE_FILE_MODE);
    int result = 0;
    if (rewrite->draft < 0 || fstat(original, &status) < 0 ||
        fchmod(rewrite->draft, status.st_mode & ALLPERMS) < 0 ||
        (as_copy && file_copy(original, rewrite->draft, status.st_size) < 0))
        result = write_error(rewrite, err);
    close(original);
    return result;
}

/* Returns 1 if the stretch has lost something. */
static int filter_stretch(struct rewrite *rewrite, const struct stretch *stretch, struct error *err)
{
    int changed = rewrite->filter(rewrite->context, stretch->batch, err);
    if (changed < 0)
        return -1;
    changed |= !stretch->batch;
    rewrite->changed |= changed;
    rewrite->has_batch |= stretch->batch && stretch->batch->len > 0;
    return changed;
}

/* For a rest of 1 to 7 bytes, which is too little for a skipped frame. RFC 8878 lets a frame's head
 * name the dictionary 0, which is none, in 1, 2 or 4 bytes, and lets a block of 3 bytes be empty.
 */
static void lengthen_frame(GString *frame, size_t rest)
{
    enum { DESCRIPTOR_AT = 4, SINGLE_SEGMENT = 0x20 };
    static const char zeros[SKIPPED_HEAD_BYTES];
    static const unsigned char id_bytes[] = {0, 1, 2, 0, 4, 2, 0, 4};
    unsigned descriptor = (unsigned char)frame->str[DESCRIPTOR_AT];
    bool is_single = descriptor & SINGLE_SEGMENT;
    gssize id_at = DESCRIPTOR_AT + 1 + !is_single;
    gssize size_bytes = descriptor >> 6 ? 1 << (descriptor >> 6) : is_single;
    g_string_insert_len(frame, id_at + size_bytes, zeros, (gssize)(rest - id_bytes[rest]));
    g_string_insert_len(frame, id_at, zeros, id_bytes[rest]);
    frame->str[DESCRIPTOR_AT] = (char)(descriptor | MIN(id_bytes[rest], 3U));
}

static void add_skipped_frame(GString *frame, size_t length)
{
    uint32_t head[] = {htole32(SKIPPED_MAGIC), htole32((uint32_t)(length - SKIPPED_HEAD_BYTES))};
    size_t start = frame->len;
    g_string_set_size(frame, start + length);
    memset(frame->str + start, 0, length);
    memcpy(frame->str + start, head, sizeof head);
}

/* Leaves exactly `room` bytes in the frame. Fewer lines can pack a little worse, so it may have to
 * try harder. */
static int pack_to_size(struct rewrite *rewrite, const GString *batch, size_t room,
                        struct error *err)
{
    GString *frame = g_string_truncate(rewrite->frame, 0);
    for (int level = ARCHIVE_PACKING_LEVEL; batch && batch->len && level <= HIGHEST_LEVEL;
         level++) {
        if (frame_pack(rewrite->archive, batch->str, batch->len, level, frame) < 0)
            return write_error(rewrite, err);
        if (frame->len <= room)
            break;
    }
    if (frame->len > room)
        return error_set(err, "cannot rewrite %s: a batch does not fit its place", rewrite->path);
    if (room - frame->len >= SKIPPED_HEAD_BYTES)
        add_skipped_frame(frame, room - frame->len);
    else
        lengthen_frame(frame, room - frame->len);
    return 0;
}

static int rewrite_in_place(void *context, const struct stretch *stretch, struct error *err)
{
    struct rewrite *rewrite = context;
    int changed = filter_stretch(rewrite, stretch, err);
    if (changed <= 0)
        return changed;
    /* Only a file that was cut short has less damage than a frame, and that is at its end. */
    size_t room = (size_t)MAX(stretch->end - stretch->start, SKIPPED_HEAD_BYTES);
    if (open_draft(rewrite, true, err) < 0 || pack_to_size(rewrite, stretch->batch, room, err) < 0)
        return -1;
    if (lseek(rewrite->draft, stretch->start, SEEK_SET) < 0 ||
        file_write_all(rewrite->draft, rewrite->frame->str, rewrite->frame->len) < 0)
        return write_error(rewrite, err);
    return 0;
}

static int rewrite_in_turn(void *context, const struct stretch *stretch, struct error *err)
{
    struct rewrite *rewrite = context;
    const GString *batch = stretch->batch;
    GString *frame = rewrite->frame;
    if (filter_stretch(rewrite, stretch, err) < 0 || open_draft(rewrite, false, err) < 0)
        return -1;
    if (batch && batch->len &&
        (frame_pack(rewrite->archive, batch->str, batch->len, ARCHIVE_PACKING_LEVEL, frame) < 0 ||
         file_write_all(rewrite->draft, frame->str, frame->len) < 0))
        return write_error(rewrite, err);
    return 0;
}

/* A file of which nothing is left shrinks, unless the stream ends in it. */
static int publish(struct rewrite *rewrite, bool may_shrink, struct error *err)
{
    int draft = rewrite->draft;
    if (may_shrink && !rewrite->has_batch && ftruncate(draft, 0) < 0)
        return write_error(rewrite, err);
    off_t end = lseek(draft, 0, SEEK_END);
    bool has_mark =
        end >= COMMIT_MARK_BYTES && commit_mark_is_at(draft, end - COMMIT_MARK_BYTES) > 0;
    if (end < 0 || (!has_mark && commit_mark_write(draft, end) < 0) ||
        file_replace(draft, rewrite->draft_path, rewrite->path) < 0)
        return write_error(rewrite, err);
    return 0;
}

int archive_rewrite(struct archive *archive, enum archive_stream stream, archive_filter *filter,
                    void *context, struct error *err)
{
    int64_t end;
    /* The first call takes the writers' lock, and cuts torn work off. */
    if (archive_next_place(archive, stream, &end, err) < 0)
        return -1;
    int result = archive_end(archive, stream, &end, err);
    int64_t last = segment_of(end);
    g_autofree char *draft_path = segment_draft_path(archive, stream);
    g_autoptr(GString) frame = g_string_new(NULL);
    unlink(draft_path);
    for (int64_t number = 1; number <= last && result == 0; number++) {
        g_autofree char *path = segment_path(archive, stream, number);
        struct rewrite rewrite = {archive, filter, context, path, draft_path, -1, .frame = frame};
        result = segment_scan(archive, stream, number, number == last,
                              stream == ARCHIVE_RUNS ? rewrite_in_place : rewrite_in_turn, &rewrite,
                              err);
        if (result == 0 && rewrite.changed)
            result = publish(&rewrite, number < last, err);
        if (rewrite.draft >= 0)
            close(rewrite.draft);
        unlink(draft_path);
    }
    archive_abandon(archive);
    return result;
}
