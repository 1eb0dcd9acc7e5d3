/* A spool: a folder to which every user can write, so that nothing in it is trusted.
 *
 * A record is claimed before it is read: it moves to a private folder in the spool, where no
 * collector can replace it. It stays there until it is loaded. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

enum spool_item {
    SPOOL_WAITING,
    SPOOL_CLAIMED,
    SPOOL_NEWER, /* set aside for a newer release */
    SPOOL_DRAFT  /* what a collector is writing, or was when it was killed */
};

/* `name` is relative to the spool. */
typedef void spool_visitor(void *context, enum spool_item item, const char *name,
                           const struct stat *status);

/* These only look. The first lists the spool and its shard folders, and the second what is claimed.
 */
int spool_list(const char *path, spool_visitor *visit, void *context, struct error *err);
int spool_list_claimed(const char *path, spool_visitor *visit, void *context, struct error *err);

struct spool {
    char *path;
    int fd, claims;
    gid_t group;
    unsigned long long next_claim;
};

/* Fails if another ingest has it open. */
struct spool *spool_open(const char *path, struct error *err);
/* Takes NULL. */
void spool_close(struct spool *spool);
/* False if the folder was removed, replaced or unmounted since it was opened. */
bool spool_is_intact(const struct spool *spool);

/* Gives the claimed file's path, which the caller frees, or NULL with errno set. */
char *spool_claim(struct spool *spool, const char *name);

/* The name that a file had before it was claimed, without its folder. */
const char *spool_first_name(const char *path);

/* Moves a file to where no scan takes it. Returns its new path, or NULL with errno set. */
char *spool_set_aside_refused(const char *path);
/* The same, until a release that reads this version scans the spool. */
char *spool_set_aside_newer(const char *path, long long version);
