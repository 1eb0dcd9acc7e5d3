/* Puts a record's file in place, whole or not at all. A failure is only told to the debug output.
 */
#pragma once

#include <stddef.h>

/* Writes FOLDER/ID.mpicensus, replacing an earlier snapshot. */
void spool_write_in(const char *folder, const char *id, const char *text, size_t length);

/* The same in the id's shard folder, if the spool has one. */
void spool_write(const char *spool, const char *id, const char *text, size_t length);
