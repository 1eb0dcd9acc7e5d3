/* The few helpers for strings that GLib lacks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Appends `string` so many times; not at all if `times` is negative. */
void text_repeat(GString *text, const char *string, long times);

/* How often the character occurs. */
size_t string_count(const char *string, char c);
/* Turns the no-break spaces that pasted text brings into plain ones, in place. */
void string_plain_spaces(char *string);

/* Decodes the character at `string` and returns its length, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *string, uint32_t *code);
/* The columns that a terminal gives the string. */
size_t utf8_width(const char *string);
