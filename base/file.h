/* Whole files, read within a limit and replaced in one step. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/text.h"

/* Appends the file's bytes to `out`. Fails if there are more than `limit`. */
int file_read(const char *path, size_t limit, struct text *out, struct error *err);
/* The same for an open file, which stays open; `name` is for messages. */
int file_read_fd(int fd, const char *name, size_t limit, struct text *out, struct error *err);

/* Reads a file that a person may have saved: with a byte-order mark, as UTF-16 or Windows-1252, or
 * with CR or CRLF. Gives UTF-8 with LF, which the caller frees. A binary file is an error. */
char *file_read_text(const char *path, size_t limit, struct error *err);

/* Turns UTF-16 that starts with a byte-order mark, or Windows-1252, into UTF-8. If that fails, it
 * gives false and keeps what came before the fault. */
bool file_decode(struct text *text);

/* Writes all of it, or returns -1 with errno set. */
int file_write_all(int fd, const void *data, size_t length);

/* Replaces the file, so that readers see the old one or the new one whole. The umask applies to
 * `mode`. What is not a regular file, such as /dev/stdout, is written to and not replaced. */
int file_write(const char *path, const void *data, size_t length, mode_t mode, struct error *err);

/* Makes a folder and its parents, unless they exist. */
int file_make_folders(const char *path, mode_t mode, struct error *err);

/* The folder that holds `path`. The caller frees it. */
char *file_folder_of(const char *path);

/* The path from the root, whether or not it exists. The caller frees it. */
char *file_absolute(const char *path);

/* Whether both paths lead to one existing file. Either may be NULL. */
bool file_is_same(const char *path, const char *other);
