/* Cuts one row of delimited text into its fields, in place. */
#pragma once

#include <stdbool.h>

/* The first comma, semicolon, tab, bar or unit separator outside quotes; 0 if there is none. */
char delimited_separator(const char *row);

/* True if a quoted field is still open at the end of the row, so that the next line continues it.
 */
bool delimited_is_open(const char *row, char separator);

/* Takes the first field off `*rest`, which becomes NULL after the last. White space around a field
 * is dropped, and so are CSV's quotes. */
char *delimited_next(char **rest, char separator);
