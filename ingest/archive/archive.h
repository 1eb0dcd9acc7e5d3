/* The archive: a folder of files from which the database can be made again. They only grow, unless
 * data is taken out.
 *
 * It has a stream of run logs and a stream of job records. A stream is a series of batches of
 * bytes, each one zstd frame, so `zstd -dc` reads the files. Any number of processes may read and
 * append. The batches between two calls of archive_sync() are there whole or not at all, whenever a
 * writer is killed; until that call, other writers of the same stream wait. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/config.h"
#include "base/text.h"

enum archive_stream { ARCHIVE_RUNS, ARCHIVE_JOBS, ARCHIVE_STREAMS };

/* A batch of about a megabyte packs well. A larger one than this is refused. */
enum { ARCHIVE_BATCH_LIMIT = 64 << 20 };

/* The archive that the settings name. Nothing is touched until it is used. */
struct archive *archive_new(const struct config *config);
/* Abandons what was not synced. Takes NULL. */
void archive_free(struct archive *archive);
const char *archive_path(const struct archive *archive);

/* Adds a batch, and makes the folder if it is missing. `place` may be NULL; it gets a positive
 * number by which archive_read() finds the batch. Later batches have higher places. A failure
 * abandons all that was not synced. */
int archive_append(struct archive *archive, enum archive_stream stream, const void *bytes,
                   size_t length, int64_t *place, struct error *err);
/* The place that the next batch will get. It counts as an append. */
int archive_next_place(struct archive *archive, enum archive_stream stream, int64_t *place,
                       struct error *err);
/* Waits until all that was appended is on disk. Call it before committing the same to the database.
 * A kill between the two leaves batches that come again later, so loading one twice must be
 * harmless. */
int archive_sync(struct archive *archive, struct error *err);
void archive_abandon(struct archive *archive);

/* The place after all that is synced; 0 for an empty stream. */
int archive_end(struct archive *archive, enum archive_stream stream, int64_t *end,
                struct error *err);

/* Replaces what `out` holds with the batch at `place`, and moves `place` on to the next batch of
 * the same sync. */
int archive_read(struct archive *archive, enum archive_stream stream, int64_t *place, GString *out,
                 struct error *err);

/* `bytes` has a NUL after it, may be changed, and lasts for the call. Returns 0 or -1. */
typedef int archive_visitor(void *context, char *bytes, size_t length, int64_t place,
                            struct error *err);

/* Visits every batch of a stream in the order of writing. */
int archive_scan(struct archive *archive, enum archive_stream stream, archive_visitor *visit,
                 void *context, struct error *err);
/* The same from a place that archive_end() gave. */
int archive_scan_from(struct archive *archive, enum archive_stream stream, int64_t from,
                      archive_visitor *visit, void *context, struct error *err);

/* From now on a scan names a damaged stretch or a missing file on stderr and goes on with the next
 * whole batch, where it would have failed. For a stretch, the visitor gets no bytes and this place.
 */
enum { ARCHIVE_GAP = -1 };
void archive_skip_damage(struct archive *archive);

/* Takes lines out of a batch, or all of them. Returns 1 if it did, 0 or -1. `batch` is NULL for
 * damage. */
typedef int archive_filter(void *context, GString *batch, struct error *err);

/* Passes each batch of a stream through the filter. A file that changes is replaced in one step,
 * and keeps no byte of what was taken out, nor of damage that is skipped. The places of runs'
 * batches stay valid. Other writers of the stream wait. */
int archive_rewrite(struct archive *archive, enum archive_stream stream, archive_filter *filter,
                    void *context, struct error *err);
