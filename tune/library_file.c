#include "tune/library_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/map.h"

enum { MOST_BYTES = 1 << 30 };

int library_file_read(const char *path, struct library_file *file, struct error *err)
{
    file->bytes = g_string_new(NULL);
    return file_read(path, MOST_BYTES, file->bytes, err);
}

void library_file_free(struct library_file *file)
{
    if (file->bytes)
        g_string_free(file->bytes, TRUE);
}

struct formatted library_file_hash(const struct library_file *file)
{
    struct formatted hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64,
             hash_bytes(file->bytes->str, file->bytes->len, 0));
    return hash;
}

bool library_file_has(const struct library_file *file, const char *ending)
{
    return memmem(file->bytes->str, file->bytes->len, ending, strlen(ending) + 1) != NULL;
}

const char *library_file_string(const struct library_file *file, const char *start,
                                const char *part)
{
    const char *at = file->bytes->str, *end = at + file->bytes->len;
    while ((at = memmem(at, (size_t)(end - at), start, strlen(start))) && !strstr(at, part))
        at += strlen(at);
    return at;
}
