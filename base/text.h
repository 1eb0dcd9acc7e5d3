/* A growing string, and small helpers for plain ones. Start with `struct text t = {0}`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct text {
    char *data; /* ends with a NUL; NULL until something is added */
    size_t length;
    size_t capacity;
};

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const void *bytes, size_t length);
void text_add_char(struct text *text, char c);
void text_repeat(struct text *text, const char *string, long times);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);

/* Never NULL; valid until the next change. */
const char *text_get(const struct text *text) __attribute__((returns_nonnull));
/* Hands the string to the caller, who frees it, and leaves `text` empty. */
char *text_take(struct text *text) __attribute__((returns_nonnull));
/* Empties it, but keeps the memory. */
void text_clear(struct text *text);
void text_free(struct text *text);

bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
/* How often the character occurs. */
size_t string_count(const char *string, char c);
/* Cuts white space off both ends, in place. */
char *string_trim(char *string);
/* Turns the no-break spaces that pasted text brings into plain ones, in place. */
void string_plain_spaces(char *string);

/* Decodes the character at `string` and returns its length, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *string, uint32_t *code);
/* The columns that a terminal gives the string. */
size_t utf8_width(const char *string);
