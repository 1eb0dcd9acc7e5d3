#include "ingest/archive/copy_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/acl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "ingest/archive/archive_files.h"
#include "ingest/ownership.h"

enum { TOP_MODE = 0711, PACKING_LEVEL = 1, COPY_BYTES_LIMIT = 1 << 30 };

/* Replaces all permissions, inherited ones too: the owner's, and `rights` for one other user. */
static int admit(int fd, uid_t uid, const char *rights)
{
    g_autofree char *text =
        g_strdup_printf("u::w%s,u:%u:%s,g::-,m::%s,o::-", rights, uid, rights, rights);
    acl_t acl = acl_from_text(text);
    int result = acl ? acl_set_fd(fd, acl) : -1;
    acl_free(acl);
    return result;
}

static int acl_error(const char *path, struct error *err)
{
    if (errno == ENOTSUP)
        return error_set(err, "the file system of %s has no POSIX ACLs", path);
    return error_errno(err, "cannot write to %s", path);
}

/* Every user must be able to pass through it, whatever the daemon's umask. */
static int make_top(const char *path, struct error *err)
{
    if (access(path, F_OK) == 0)
        return 0;
    if (owned_folder(path, TOP_MODE, err) < 0)
        return -1;
    return chmod(path, TOP_MODE) < 0 ? error_errno(err, "cannot open %s to the users", path) : 0;
}

int copy_open_user_folder(const char *top, uid_t uid, struct error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%u", top, uid);
    int folder = -1;
    if (make_top(top, err) == 0 && owned_folder(path, 0700, err) == 0) {
        folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0 || admit(folder, uid, "rx") < 0) {
            acl_error(top, err);
            if (folder >= 0)
                close(folder);
            folder = -1;
        }
    }
    return folder;
}

static int write_frame(void *context, const GString *batch, struct error *err)
{
    size_t room = ZSTD_compressBound(batch->len);
    g_autofree void *frame = g_malloc(room);
    size_t length = ZSTD_compress(frame, room, batch->str, batch->len, PACKING_LEVEL);
    int result = ZSTD_isError(length) ? -1 : file_write_all(*(int *)context, frame, length);
    return result < 0 ? error_errno(err, "cannot write a log") : 0;
}

int copy_write(int folder, const char *name, const struct log *log, uid_t reader, struct error *err)
{
    unlinkat(folder, COPY_DRAFT, 0);
    bool is_private = reader != COPY_NO_READER;
    int fd = openat(folder, COPY_DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    is_private ? 0600 : ARCHIVE_FILE_MODE);
    if (fd < 0)
        return error_errno(err, "cannot make a file");
    struct log_writer writer = {.write = write_frame, .context = &fd, .batch = g_string_new(NULL)};
    int64_t ended_us = parts_period(log->parts).ended_us;
    struct timespec ended = {ended_us / 1000000, ended_us % 1000000 * 1000};
    int result = log_write(&writer, log, err) < 0 ? -1 : log_flush(&writer, err);
    if (result == 0 && ((is_private && admit(fd, reader, "r") < 0) ||
                        futimens(fd, (struct timespec[]){ended, ended}) < 0 ||
                        renameat(folder, COPY_DRAFT, folder, name) < 0))
        result = error_errno(err, "cannot write a log");
    if (result < 0)
        unlinkat(folder, COPY_DRAFT, 0);
    close(fd);
    g_string_free(writer.batch, TRUE);
    return result;
}

static int read_frames(const GString *file, const char *needle, struct log_reader *reader,
                       struct error *err)
{
    int result = 0;
    for (size_t at = 0, packed; at < file->len && result == 0; at += packed) {
        packed = ZSTD_findFrameCompressedSize(file->str + at, file->len - at);
        unsigned long long length = ZSTD_getFrameContentSize(file->str + at, file->len - at);
        if (ZSTD_isError(packed) || length > ARCHIVE_BATCH_LIMIT)
            return error_set(err, "it is damaged");
        g_autofree char *batch = g_malloc0(length + 1);
        if (ZSTD_decompress(batch, length, file->str + at, packed) != length)
            result = error_set(err, "it is damaged");
        else if (!needle || strstr(batch, needle))
            result = log_read(reader, batch, length, 0, err);
    }
    return result;
}

int copy_read(const char *path, const char *needle, struct log_reader *reader, struct error *err)
{
    g_autoptr(GString) file = g_string_new(NULL);
    int result = file_read(path, COPY_BYTES_LIMIT, file, err);
    if (result < 0 && access(path, F_OK) < 0)
        result = 0;
    else if (result == 0 && read_frames(file, needle, reader, err) < 0)
        result = error_context(err, "%s", path);
    log_reader_end(reader);
    return result;
}
