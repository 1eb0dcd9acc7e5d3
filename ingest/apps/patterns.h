/* A list of shell patterns with their labels, read from text. The first match wins. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum pattern_kind { PATTERNS_OF_APPS, PATTERNS_OF_PROJECTS };

struct pattern {
    char *glob, *app, *field; /* `app` is NULL for a project, and `field` may be */
    const char *file;
    int line;
};

/* Start with `struct patterns list = {0}`. */
struct patterns {
    struct pattern *items;
    size_t count;
    uint64_t fingerprint; /* of what the patterns say, in their order */
};

/* Appends the lines of `text`. `file` must outlive the list. */
int patterns_add(struct patterns *list, enum pattern_kind kind, const char *text, const char *file,
                 struct error *err);

/* NULL if none matches. Case is ignored. A pattern without a slash sees only the last part of
 * `path`. */
const struct pattern *patterns_match(const struct patterns *list, const char *path);

void patterns_free(struct patterns *list);
