/* A part of a run: one record with its verified owner, and enough about it to find its run without
 * reading it again. A note is held as a part too, with no ranks.
 *
 * A run may have more parts than fit in memory. So a cache keeps their records in memory up to a
 * budget, and beyond that their text in a temporary file. */
#pragma once

#include <sys/types.h>

#include "model/record.h"

/* Where a part has come from. */
struct part_owner {
    const char *user;    /* verified */
    const char *cluster; /* for a record that names none; or NULL */
};

struct part {
    char id[RECORD_ID_LENGTH + 1];
    bool hinted;    /* the launcher gave a hint */
    bool finalised; /* all its ranks reached the end of MPI */
    bool ambiguous; /* it fits more than one run, and stays alone */
    char *user, *cluster;
    uint64_t launch; /* a hash of what else the parts of one run have in common */
    int64_t sequence, world_size, rank_count;
    double mpi_ns; /* of all its ranks */
    struct range *ranks;
    size_t range_count;
    int64_t started_us, ended_us;
    int64_t clock_error_us; /* how far its node's clock is ahead, once that is worked out */
    int64_t step_ns;        /* of its timeline, or 0 */

    /* For whoever holds the part. */
    char *file;             /* the claimed file that it came from; freed with the part */
    double changed;         /* when that last changed */
    bool settled;           /* it need wait no longer for the rest of its run */
    uid_t uid;              /* that file's owner */
    struct stored_run *run; /* the stored run that has it, or an earlier snapshot of it */

    /* The cache's own. */
    struct part_cache *cache;
    struct record *record;
    char *text;
    size_t length;
    off_t offset;
};

/* Its file will be in this folder, or for NULL in that of temporary files. */
struct part_cache *part_cache_new(const char *folder);
/* Its parts must be freed first. Takes NULL. */
void part_cache_free(struct part_cache *cache);
/* True once so much is in memory that more would soon go to the file. */
bool part_cache_is_full(const struct part_cache *cache);
/* True if a write to its file has ever failed. */
bool part_cache_has_failed(const struct part_cache *cache);

/* Takes over `record`, even if it fails, and copies `text`, from which that was parsed. */
struct part *part_new(struct part_cache *cache, struct part_owner owner, struct record *record,
                      const char *text, size_t length, struct error *err);
/* Takes NULL. */
void part_free(struct part *part);

/* Moves it to the cache's file, since it will not be needed soon. */
int part_move_to_disk(struct part *part, struct error *err);

/* What these give lasts until their next call for any part of the cache. */
const struct record *part_record(const struct part *part, struct error *err);
const char *part_text(const struct part *part, struct error *err);

/* What it takes of memory when it is on disk. */
size_t part_bytes(const struct part *part);

/* A list of parts, which frees them only when told to. */
struct parts {
    struct part **at;
    size_t count;
};

void parts_add(struct parts *parts, struct part *part);
void parts_free(struct parts *parts);

struct period {
    int64_t started_us, ended_us;
};

/* From the first one's start to the last one's end, by their own clocks. */
struct period parts_period(struct parts parts);

/* Starts that differ by up to the first are taken as they are. A difference from there up to the
 * second is the error of a node's clock, since all nodes leave MPI_Init at about the same time. */
enum { CLOCK_SKEW_US = 2000000 };
#define CLOCK_ERROR_US ((int64_t)CLOCK_ERROR_SECONDS * 1000000)

/* Sets `clock_error_us` in the parts of one run, and gives its period without those errors. */
struct period parts_align_clocks(struct parts parts);
