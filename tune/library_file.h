/* An MPI library's own file, read as bytes. Start with `struct library_file file = {0}`. */
#pragma once

#include "base/format.h"
#include "base/text.h"

struct library_file {
    GString *bytes;
};

int library_file_read(const char *path, struct library_file *file, struct error *err);
void library_file_free(struct library_file *file);

/* Tells one build from another. */
struct formatted library_file_hash(const struct library_file *file);

/* Whether one of its C strings ends with `ending`. */
bool library_file_has(const struct library_file *file, const char *ending);

/* The C string that starts with `start` and holds `part`, which `file` keeps; or NULL. */
const char *library_file_string(const struct library_file *file, const char *start,
                                const char *part);
