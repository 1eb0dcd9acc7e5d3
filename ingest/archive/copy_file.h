/* One log in a file of its own, packed with zstd, and the folder in which a user finds theirs. */
#pragma once

#include "ingest/archive/log.h"

#define COPY_SUFFIX ".zst"
/* What a file is called until it is whole. */
#define COPY_DRAFT ".draft"

/* Stands for a reader where the folder alone decides who may read. */
#define COPY_NO_READER ((uid_t)-1)

/* Makes the folder TOP/UID, which that user alone may read, and gives a descriptor of it. */
int copy_open_user_folder(const char *top, uid_t uid, struct error *err);

/* Replaces the file at once. Its time is that of the log's end. */
int copy_write(int folder, const char *name, const struct log *log, uid_t reader,
               struct error *err);

/* Visits the file's log. With `needle`, which suits only a log of one record, it first looks
 * whether the log has that text, as that is far quicker. A file that has gone is no error. */
int copy_read(const char *path, const char *needle, struct log_reader *reader, struct error *err);
