/* The grammar of collector.conf and rollout.conf, for the collector, the service and the nodes'
 * scripts alike: "key = value" lines, comments and empty lines. It needs only libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How much of a file is read. */
enum { KEY_VALUES_BYTES = 65536 };

struct key_values {
    int line;          /* counted from 1 */
    const char *key;   /* in lower case; NULL if the line is no setting, or was cut by the limit */
    const char *value; /* without its quotes; may be empty */
    char *rest;
    bool is_cut;
};

/* `text` has a NUL after its `length` bytes. It is changed in place, and holds keys and values. */
struct key_values key_values_start(char *text, size_t length);

/* Goes to the next line that is not empty, a comment or a [heading]. False at the end. */
bool key_values_next(struct key_values *file);
