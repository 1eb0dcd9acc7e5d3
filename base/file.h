/* Whole files, read within a limit and replaced in one step. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/text.h"

/* Appends the file's bytes to `out`. Fails if there are more than `limit`. */
int file_read(const char *path, size_t limit, GString *out, struct error *err);
/* The same for an open file, which stays open; `name` is for messages. */
int file_read_fd(int fd, const char *name, size_t limit, GString *out, struct error *err);

/* Reads a file that a person may have saved: with a byte-order mark, as UTF-16 or Windows-1252, or
 * with CR or CRLF. Gives UTF-8 with LF, which the caller frees. A binary file is an error. */
char *file_read_text(const char *path, size_t limit, struct error *err);

/* Writes all of it, or returns -1 with errno set. */
int file_write_all(int fd, const void *data, size_t length);

/* Writes the first `length` bytes of one open file to another, or returns -1 with errno set. */
int file_copy(int from, int to, off_t length);

/* Replaces the file, so that readers see the old one or the new one whole, even after a power cut.
 * The umask applies to `mode`. A link, or a device such as /dev/stdout, is written to instead. */
int file_write(const char *path, const void *data, size_t length, mode_t mode, struct error *err);
/* For thousands of files that can be made again. A power cut may leave them empty. */
int file_write_unsynced(const char *path, const void *data, size_t length, mode_t mode,
                        struct error *err);

/* The two halves of file_write(), for a file that is written in pieces. Both give -1 with errno set
 * if they fail. The caller closes the descriptor, frees `draft`, and removes it after a failure. */
int file_open_draft(const char *path, mode_t mode, char **draft);
int file_replace(int fd, const char *draft, const char *path);

/* Waits until the folder's list of names is on disk. Returns -1 with errno set. */
int file_sync_folder(const char *path);

/* Makes a folder and its parents, unless they exist. */
int file_make_folders(const char *path, mode_t mode, struct error *err);

/* The path from the root, whether or not it exists. The caller frees it. */
char *file_absolute(const char *path);

/* Whether both paths lead to one existing file. Either may be NULL. */
bool file_is_same(const char *path, const char *other);
