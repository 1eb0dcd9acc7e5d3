/* Writes JSON into a growing buffer. Commas come by themselves. Each `name` is the member's name
 * within an object, and NULL within a list. All zero is an empty buffer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct json {
    char *text; /* for the caller to free; it does not end in a NUL */
    size_t length, capacity;
    bool has_failed; /* memory ran out */
};

/* `bracket` is one of { [ and } ]. */
void json_begin(struct json *json, const char *name, char bracket);
void json_end(struct json *json, char bracket);

/* A number above 2^63 - 1 is written as that. */
void json_count(struct json *json, const char *name, uint64_t number);
void json_counts(struct json *json, const uint64_t *numbers, size_t count);

/* Writes nothing if `text` is NULL. Bytes that are not UTF-8 become U+FFFD. */
void json_text(struct json *json, const char *name, const char *text);

/* Adds members that are JSON already. */
void json_members(struct json *json, const char *members, size_t length);

void json_newline(struct json *json);
