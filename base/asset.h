/* The SQL files, templates and tables of the core library's folders. Every file there
 * that is not C is built into the binary, under its path from the project's root. */
#pragma once

struct asset {
    const char *path;
    const char *text;
};

/* Sorted by path; ends with a NULL path. */
extern const struct asset assets[];

/* NULL if there is none. */
const char *asset_find(const char *path);

/* For a path that the source names: its absence is a fault of the build, and aborts. */
const char *asset_get(const char *path) __attribute__((returns_nonnull));
