/* One function per output format, so that users' text stays text. Each appends to `out`, and turns
 * bytes that are not UTF-8 into U+FFFD. */
#pragma once

#include "base/text.h"

/* For element text and quoted attributes, in HTML and SVG. */
void escape_html(GString *out, const char *string);

/* A JSON string, with its quotes. */
void escape_json(GString *out, const char *string);

/* One field, quoted if it must be. Text that a spreadsheet would run as a formula gets an
 * apostrophe in front; a plain number such as -1 does not. */
void escape_csv(GString *out, const char *string);

/* One line: control characters and changes of direction show as \x1b or \u202e. */
void escape_terminal(GString *out, const char *string);

/* One word for a POSIX shell, quoted if it must be. Its bytes are kept as they are. */
void escape_shell(GString *out, const char *string);
