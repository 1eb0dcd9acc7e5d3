#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/format.h"

int file_read_fd(int fd, const char *name, size_t limit, GString *out, struct error *err)
{
    char chunk[1 << 16];
    for (size_t total = 0;;) {
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return error_errno(err, "cannot read %s", name);
        total += (size_t)length;
        if (total > limit)
            return error_set(err, "%s is larger than the limit of %s", name,
                             format_bytes((double)limit).text);
        g_string_append_len(out, chunk, length);
        if (length == 0)
            return 0;
    }
}

int file_read(const char *path, size_t limit, GString *out, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    int result = file_read_fd(fd, path, limit, out, err);
    close(fd);
    return result;
}

static void unify_line_ends(char *string)
{
    for (const char *in = string; *in; in++) {
        if (*in != '\r')
            *string++ = *in;
        else if (in[1] != '\n')
            *string++ = '\n';
    }
    *string = '\0';
}

char *file_read_text(const char *path, size_t limit, struct error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (file_read(path, limit, text, err) < 0)
        return NULL;
    if (!encoding_decode_start(text) || !g_utf8_validate(text->str, (gssize)text->len, NULL)) {
        error_set(err, "%s is not a text file: save it as UTF-8", path);
        return NULL;
    }
    unify_line_ends(text->str);
    return g_string_free(g_steal_pointer(&text), FALSE);
}

int file_write_all(int fd, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)data + done, length - done);
        if (written < 0 && errno != EINTR)
            return -1;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

int file_copy(int from, int to, off_t length)
{
    for (off_t offset = 0; offset < length;) {
        ssize_t sent = sendfile(to, from, &offset, (size_t)(length - offset));
        if (sent == 0)
            errno = ENODATA;
        if (sent <= 0 && errno != EINTR)
            return -1;
    }
    return 0;
}

/* Pipes and terminals have no such call and need none, nor do folders on some network disks. */
static int sync_fd(int fd)
{
    return fsync(fd) < 0 && errno != EINVAL ? -1 : 0;
}

int file_sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int result = sync_fd(folder);
    close(folder);
    return result;
}

int file_replace(int fd, const char *draft, const char *path)
{
    if (sync_fd(fd) < 0 || rename(draft, path) < 0)
        return -1;
    g_autofree char *folder = g_path_get_dirname(path);
    /* We may be allowed to write in the folder, but not to read it. */
    return file_sync_folder(folder) < 0 && errno != EACCES ? -1 : 0;
}

int file_open_draft(const char *path, mode_t mode, char **draft)
{
    *draft = g_strconcat(path, ".XXXXXX.tmp", NULL);
    return g_mkstemp_full(*draft, O_WRONLY | O_CLOEXEC, (int)mode);
}

static int write_file(const char *path, const void *data, size_t length, mode_t mode, bool sync,
                      struct error *err)
{
    struct stat status;
    g_autofree char *draft = NULL;
    int fd = lstat(path, &status) == 0 && !S_ISREG(status.st_mode)
                 ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode)
                 : file_open_draft(path, mode, &draft);
    if (fd < 0)
        return error_errno(err, "cannot write %s", path);
    int result = file_write_all(fd, data, length);
    if (result == 0 && sync)
        result = draft ? file_replace(fd, draft, path) : sync_fd(fd);
    if (close(fd) == 0 && result == 0 && (sync || !draft || rename(draft, path) == 0))
        return 0;
    error_errno(err, "cannot write %s", path);
    if (draft)
        unlink(draft);
    return -1;
}

int file_write(const char *path, const void *data, size_t length, mode_t mode, struct error *err)
{
    return write_file(path, data, length, mode, true, err);
}

int file_write_unsynced(const char *path, const void *data, size_t length, mode_t mode,
                        struct error *err)
{
    return write_file(path, data, length, mode, false, err);
}

int file_make_folders(const char *path, mode_t mode, struct error *err)
{
    g_autofree char *folder = g_strdup(path); /* dirname() changes it */
    if (g_mkdir_with_parents(dirname(folder), ACCESSPERMS) < 0 ||
        g_mkdir_with_parents(path, (int)mode) < 0)
        return error_errno(err, "cannot make the folder %s", path);
    return 0;
}

char *file_absolute(const char *path)
{
    g_autofree char *here = g_path_is_absolute(path) ? NULL : getcwd(NULL, 0);
    return here ? g_build_filename(here, path, NULL) : g_strdup(path);
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return path && other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
