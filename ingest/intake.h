/* Takes one claimed file through its checks: to the loader, the quarantine, or aside to wait for a
 * newer release. */
#pragma once

#include "base/map.h"
#include "ingest/loader.h"
#include "ingest/spool.h"

/* Start with the first five members set, and `users` as MAP_OF(char *). */
struct intake {
    struct loader *loader;
    struct stash *stash;
    struct quarantine *quarantine;
    const char *cluster; /* for records that name none */
    bool trust_user;
    struct map users; /* names by uid */
    struct text text; /* of the last file */
    int64_t records, newer;
};

/* Takes over `path`. A bad file is no failure. */
int intake_file(struct intake *intake, const struct spool *spool, char *path, struct error *err);

/* Frees what it holds, and so forgets the users' names. It can be used again. */
void intake_end(struct intake *intake);
