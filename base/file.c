#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/format.h"
#include "base/memory.h"

int file_read_fd(int fd, const char *name, size_t limit, struct text *out, struct error *err)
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
        text_add_bytes(out, chunk, (size_t)length);
        if (length == 0)
            return 0;
    }
}

int file_read(const char *path, size_t limit, struct text *out, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    int result = file_read_fd(fd, path, limit, out, err);
    close(fd);
    return result;
}

/* NULL for UTF-8. */
static const char *encoding_of(const struct text *raw)
{
    const char *at = text_get(raw);
    if (string_starts_with(at, "\xff\xfe") || string_starts_with(at, "\xfe\xff"))
        return "UTF-16";
    for (size_t length; *at; at += length) {
        uint32_t code;
        length = utf8_decode(at, &code);
        if (!length)
            return "WINDOWS-1252";
    }
    return NULL;
}

static bool convert_to_utf8(struct text *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return false;
    struct text utf8 = {.capacity = 3 * text->length + 1};
    utf8.data = mem_alloc(utf8.capacity, 1);
    char *in = text->data;
    char *out = utf8.data;
    size_t in_left = text->length;
    size_t out_left = utf8.capacity - 1;
    bool converted = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    utf8.length = (size_t)(out - utf8.data);
    text_free(text);
    *text = utf8;
    return converted;
}

bool file_decode(struct text *text)
{
    const char *encoding = encoding_of(text);
    return !encoding || convert_to_utf8(text, encoding);
}

static void tidy_line_ends(char *string)
{
    const char *in = string + (string_starts_with(string, "\xef\xbb\xbf") ? 3 : 0);
    for (; *in; in++) {
        if (*in != '\r')
            *string++ = *in;
        else if (in[1] != '\n')
            *string++ = '\n';
    }
    *string = '\0';
}

char *file_read_text(const char *path, size_t limit, struct error *err)
{
    struct text text = {0};
    int result = file_read(path, limit, &text, err);
    if (result == 0 && (!file_decode(&text) || strlen(text_get(&text)) != text.length))
        result = error_set(err, "%s is not a text file: save it as UTF-8", path);
    if (result < 0) {
        text_free(&text);
        return NULL;
    }
    char *string = text_take(&text);
    tidy_line_ends(string);
    return string;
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

static int write_and_close(int fd, const void *data, size_t length)
{
    if (fd < 0)
        return -1;
    int result = file_write_all(fd, data, length);
    return close(fd) < 0 ? -1 : result;
}

int file_write(const char *path, const void *data, size_t length, mode_t mode, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
        return write_and_close(fd, data, length) < 0 ? error_errno(err, "cannot write %s", path)
                                                     : 0;
    }
    char *draft = mem_printf("%s.%ld.tmp", path, (long)getpid());
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    int result = 0;
    if (write_and_close(fd, data, length) < 0 || rename(draft, path) < 0) {
        result = error_errno(err, "cannot write %s", path);
        unlink(draft);
    }
    free(draft);
    return result;
}

int file_make_folders(const char *path, mode_t mode, struct error *err)
{
    char *part = mem_printf("%s/", path);
    int result = 0;
    for (char *slash = strchr(part + 1, '/'); slash && !result; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        bool last = !slash[1 + strspn(slash + 1, "/")];
        if (mkdir(part, last ? mode : 0777) < 0 && errno != EEXIST)
            result = error_errno(err, "cannot make the folder %s", part);
        else if (stat(part, &status) < 0 || !S_ISDIR(status.st_mode))
            result = error_set(err, "%s is not a folder", part);
        *slash = '/';
    }
    free(part);
    return result;
}

char *file_folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? mem_strndup(path, slash == path ? 1 : (size_t)(slash - path)) : mem_strdup(".");
}

char *file_absolute(const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = here ? mem_printf("%s/%s", here, path) : mem_strdup(path);
    free(here);
    return absolute;
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return path && other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
