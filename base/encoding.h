/* Turns the bytes of people's files into UTF-8. No other file knows of encodings. */
#pragma once

#include "base/text.h"

/* Whether the bytes start with UTF-16's byte-order mark. Such a file is decoded in one piece. */
bool encoding_is_utf16(const GString *bytes);

/* Decodes a file, or its first piece, in place, and drops its byte-order mark. False if it is
 * broken UTF-16. */
bool encoding_decode_start(GString *bytes);

/* Decodes a later piece in place. Pieces must not cut a character in two.
 *
 * Each word that is not valid UTF-8 is read as Windows-1252, so a file that was edited in both
 * reads right. A word that is valid in neither stays as it is, and so do NUL bytes. */
void encoding_decode(GString *bytes);
