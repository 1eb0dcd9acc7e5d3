/* Reads a file of sections, each of which is a header of `key: value` lines and then a body.
 * Query files have this form, with `--` in front of each header line, and so has the report's
 * outline. An indented line continues the value above it. Any other line of a header is a comment.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

struct header_key {
    const char *name; /* NULL ends a list of keys */
    enum {
        KEY_TEXT,     /* given once */
        KEY_REPEATED, /* each line adds a value */
        KEY_LIST,     /* each line adds values, separated by commas */
        KEY_SECTION   /* starts a section, and gives its name */
    } form;
    const char *choices; /* "x|y"; NULL for any value */
};

struct section {
    const char *kind;             /* the key that started it; "" for the top of the file */
    char *name;                   /* NULL for the top of the file */
    const struct section *parent; /* gives the keys that this section lacks; the caller sets it */
    GHashTable *values; /* from a key to a GPtrArray of its values, which ends with NULL */
    GString *body;
};

/* Gives the sections in order, starting with the top of the file. Each header line starts with
 * `mark`. The keys `plot.*` are known besides `keys`. Errors name the line. */
GPtrArray *header_parse(const char *text, const char *mark, const struct header_key *keys,
                        struct error *err);

/* NULL if there is none. */
struct section *section_find(const GPtrArray *sections, const char *kind, const char *name);

/* The key's values, ending with NULL. The list is empty if the key is not there. */
const char *const *section_list(const struct section *section, const char *key);
/* The first value, or NULL. */
const char *section_text(const struct section *section, const char *key);
/* The first value as a number, or 0. */
size_t section_count(const struct section *section, const char *key);
/* Whether `value`, which may be NULL, is among the key's values. */
bool section_has(const struct section *section, const char *key, const char *value);

/* The place of `word` among `choices`, which are separated by bars; -1 if it is not there. */
int choice_index(const char *word, const char *choices);

/* The values of plot.kind, in the order of enum plot_kind. */
#define PLOT_KINDS "lines|steps|cdf|ccdf|points|bars|stacked|columns|heat"
