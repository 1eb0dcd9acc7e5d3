/* Breaks prose into lines for a terminal or a plain-text e-mail. */
#pragma once

#include "base/text.h"

/* Appends `prose`, which goes on from where the last line of `out` stands, and ends the line. Lines
 * break at spaces before `width` columns, and the later ones start with `indent`. A line break in
 * `prose` is kept. */
void wrap_text(GString *out, const char *prose, const char *indent, size_t width);
