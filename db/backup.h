/* Copies a database as it was at one moment, while others go on writing to it. */
#pragma once

#include "db/db.h"

/* The copy is one compact file with the mode of the original. It replaces an older copy only when
 * it is whole and on disk. A file that is no database, or is the original, is not replaced. */
int backup_database(const char *path, const char *copy, struct error *err);

/* Writes an open database anew, so that neither it nor its log keeps a byte of deleted rows. It
 * needs free room of twice its size, and waits for readers. */
int database_drop_old_bytes(struct db *db, struct error *err);
