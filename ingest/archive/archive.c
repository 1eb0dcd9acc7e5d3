/* Appending to the archive. */
#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "ingest/archive/archive_files.h"
#include "ingest/ownership.h"

enum { SEGMENT_BYTES = 256 << 20 };

struct archive *archive_new(const struct config *config)
{
    struct archive *archive = g_malloc0(sizeof *archive);
    archive->path = config_beside_database(config, "ingest.archive", ".archive");
    for (int stream = 0; stream < ARCHIVE_STREAMS; stream++)
        archive->writers[stream] = (struct archive_writer){.lock = -1, .fd = -1};
    return archive;
}

void archive_free(struct archive *archive)
{
    if (!archive)
        return;
    archive_abandon(archive);
    ZSTD_freeCCtx(archive->packer);
    ZSTD_freeDCtx(archive->unpacker);
    free(archive->path);
    free(archive);
}

const char *archive_path(const struct archive *archive)
{
    return archive->path;
}

static void end_writing(struct archive_writer *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    if (writer->lock >= 0)
        close(writer->lock);
    *writer = (struct archive_writer){.lock = -1, .fd = -1};
}

void archive_abandon(struct archive *archive)
{
    for (int stream = 0; stream < ARCHIVE_STREAMS; stream++) {
        struct archive_writer *writer = &archive->writers[stream];
        /* This only gives the room back early: the next writer would cut it off too. */
        if (writer->end > writer->committed)
            (void)!ftruncate(writer->fd, writer->committed);
        end_writing(writer);
    }
}

static int write_error(struct archive *archive, struct error *err)
{
    error_errno(err, "cannot write to the archive %s", archive->path);
    archive_abandon(archive);
    return -1;
}

static int take_lock(struct archive *archive, enum archive_stream stream)
{
    g_autofree char *path = segment_lock_path(archive, stream);
    int lock = archive->writers[stream].lock = owned_open(path, ARCHIVE_FILE_MODE);
    while (lock >= 0 && flock(lock, LOCK_EX) < 0)
        if (errno != EINTR)
            return -1;
    return lock < 0 ? -1 : 0;
}

/* Leaves the file's position after its last commit mark, with nothing behind it. */
static int open_segment(struct archive *archive, enum archive_stream stream, int64_t segment)
{
    struct archive_writer *writer = &archive->writers[stream];
    if (writer->fd >= 0)
        close(writer->fd);
    char *path = segment_path(archive, stream, segment);
    writer->fd = owned_open(path, ARCHIVE_FILE_MODE);
    free(path);
    off_t committed = writer->fd < 0 ? -1 : commit_mark_find_last(writer->fd);
    if (committed < 0 ||
        (lseek(writer->fd, 0, SEEK_END) > committed && ftruncate(writer->fd, committed) < 0) ||
        lseek(writer->fd, committed, SEEK_SET) < 0)
        return -1;
    writer->segment = segment;
    writer->committed = writer->end = committed;
    return committed == 0 ? file_sync_folder(archive->path) : 0;
}

static int start_writing(struct archive *archive, enum archive_stream stream, struct error *err)
{
    struct archive_writer *writer = &archive->writers[stream];
    if (writer->fd >= 0)
        return 0;
    if (owned_folder(archive->path, ARCHIVE_FOLDER_MODE, err) < 0)
        return -1;
    if (take_lock(archive, stream) < 0)
        return write_error(archive, err);
    int64_t last = segment_last(archive, stream, err);
    if (last < 0) {
        archive_abandon(archive);
        return -1;
    }
    if (open_segment(archive, stream, last ? last : 1) < 0 ||
        (writer->committed >= SEGMENT_BYTES && open_segment(archive, stream, last + 1) < 0))
        return write_error(archive, err);
    return 0;
}

int archive_next_place(struct archive *archive, enum archive_stream stream, int64_t *place,
                       struct error *err)
{
    if (start_writing(archive, stream, err) < 0)
        return -1;
    *place = place_of(archive->writers[stream].segment, archive->writers[stream].end);
    return 0;
}

/* Returns -1 with errno set. */
static int write_frame(struct archive *archive, struct archive_writer *writer, const void *bytes,
                       size_t length)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    if (frame_pack(archive, bytes, length, ARCHIVE_PACKING_LEVEL, frame) < 0)
        return -1;
    writer->end += (off_t)frame->len;
    return file_write_all(writer->fd, frame->str, frame->len);
}

int archive_append(struct archive *archive, enum archive_stream stream, const void *bytes,
                   size_t length, int64_t *place, struct error *err)
{
    struct archive_writer *writer = &archive->writers[stream];
    int64_t next;
    if (archive_next_place(archive, stream, &next, err) < 0)
        return -1;
    if (length > ARCHIVE_BATCH_LIMIT || writer->end >> PLACE_OFFSET_BITS) {
        errno = EFBIG;
        return write_error(archive, err);
    }
    if (place)
        *place = next;
    return write_frame(archive, writer, bytes, length) < 0 ? write_error(archive, err) : 0;
}

/* The batches go to disk before their commit mark, or a power cut could leave a commit mark behind
 * a hole. */
static int commit(struct archive_writer *writer)
{
    off_t offset = writer->end;
    if (offset == writer->committed)
        return 0;
    if (fdatasync(writer->fd) < 0 || commit_mark_write(writer->fd, offset) < 0)
        return -1;
    return fdatasync(writer->fd);
}

int archive_sync(struct archive *archive, struct error *err)
{
    for (int stream = 0; stream < ARCHIVE_STREAMS; stream++) {
        if (commit(&archive->writers[stream]) < 0)
            return write_error(archive, err);
        end_writing(&archive->writers[stream]);
    }
    return 0;
}
